"""The jobs of `ketsmith check`."""

from typing import Any

from ketsmith.study.cells import encoding_settings, learns_from_oracle, size_of
from ketsmith.study.planner import TARGETS_PER_BLOCK, Planner
from ketsmith.study.schema import Cell
from ketsmith.study.values import for_qubits

# The most that a rule asks for on each partition.
CPU_HOURS, GPU_HOURS = 4, 96
BATCHES_DRAWN, FEWEST_RECORDS = 6, 100
SELECTION_ONE_IN = 20


def trials(planner: Planner) -> dict[str, Cell]:
    """For each base model, recipe and kind of tokens, the run with the longest samples."""
    cells = [cell for cells in planner.runs.values() for cell in cells if cell.generator == "llm"]
    cells.sort(
        key=lambda c: (c.qubits, c.language == "python", c.prompt == "full", c.rank, c.samples)
    )
    return {f"{c.base}-{c.recipe}-{encoding_settings(c)['tokens']}": c for c in cells}


def plan_check(planner: Planner) -> None:
    study, chosen = planner.study, trials(planner)
    hours = study.site.time_limit_hours
    locked = [str(planner.plan.folder), study.compute.checkpoints]
    node: dict[str, Any] = {"resumable": True, "locked": locked}
    training = {name: planner.training(cell) for name, cell in chosen.items()}
    records = {
        name: {
            "family": planner.family(cell.circuits, cell.qubits),
            "count": max(FEWEST_RECORDS, BATCHES_DRAWN * training[name]["batch_size"]),
            "oracle": learns_from_oracle(cell),
        }
        for name, cell in chosen.items()
    }
    if not records:
        family = planner.family(study.run.circuits, min(study.circuits[study.run.circuits].qubits))
        records = {"none": {"family": family, "count": FEWEST_RECORDS, "oracle": False}}
    drawn = planner.add(
        "check_cpu", "cpu", {"records": records}, **node, longest_hours=min(hours, CPU_HOURS)
    )
    for name, cell in chosen.items():
        size, settings = size_of(cell), training[name]
        size = size if isinstance(size, int) else study.circuits[cell.circuits].pool
        evaluated = min(size // SELECTION_ONE_IN, settings["eval_records"] or size)
        trial = {
            "name": name,
            "training": settings,
            "evaluated_share": evaluated / (settings["eval_steps"] * settings["batch_size"]),
            "encoding": encoding_settings(cell),
            "sampling": planner.decoding(cell.model_copy(update={"decoding": "top-p"}))
            | {"seed": study.seed, "samples": cell.samples},
            "targets": min(cell.targets, TARGETS_PER_BLOCK),
        }
        machine = planner.on_gpu(
            processes=for_qubits(study.compute.gpus, cell.qubits),
            longest_hours=min(hours, GPU_HOURS),
            **node,
            **planner.workload(cell),
        )
        inputs = {"base": planner.base_model(cell.base), **drawn}
        planner.add("check_model", name, trial, inputs, **machine)
