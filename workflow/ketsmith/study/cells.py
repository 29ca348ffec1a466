"""Experiments, spelt out as cells."""

from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ketsmith.data.random_circuits import Family
from ketsmith.generators.llm.settings import Wording
from ketsmith.generators.registry import generator_named
from ketsmith.quantum.named_states import named_states
from ketsmith.quantum.state_files import read_states_file
from ketsmith.study.schema import Cell, Circuits, Study, Training
from ketsmith.study.values import for_qubits

BUILT_IN_SETS = ("validation", "haar", "named")


@cache
def _widths(path: str) -> list[int]:
    return [len(state) for state in read_states_file(Path(path).expanduser())]


def set_size(study: Study, target_set: str, qubits: int) -> int:
    if target_set == "named":
        return len(named_states(qubits))
    if target_set in study.target_sets:
        return _widths(study.target_sets[target_set]).count(2**qubits)
    return study.sampling.targets


def outside_file(study: Study, generator: str, targets: str) -> Path:
    return Path(study.outside[generator].folder).expanduser() / f"{targets}.parquet"


def targets_name(circuits: str, qubits: int, target_set: str) -> str:
    return (
        f"{circuits}-{qubits}q-validation"
        if target_set == "validation"
        else f"{target_set}-{qubits}q"
    )


def _cell(study: Study, chosen: dict[str, Any]) -> Cell | None:
    values = dict(study.run) | study.sampling.model_dump(include={"samples", "repeats"}) | chosen
    deterministic = values["generator"] == "llm" and values["decoding"] in ("greedy", "beam")
    if deterministic or generator_named(values["generator"]).one_circuit:
        values |= {"samples": 1, "repeats": 1}
    available = set_size(study, values["target_set"], values["qubits"])
    values.setdefault("targets", available)
    if values["target_set"] not in ("validation", "haar"):
        values["targets"] = min(values["targets"], available)
    return Cell(**values) if available else None


def _outside_cells(study: Study) -> list[dict[str, Any]]:
    """Each outside generator joins for every target set that it has a file for."""
    circuits = study.run.circuits
    return [
        outside.model_dump(exclude={"folder"}, exclude_none=True)
        | {"generator": name, "qubits": qubits, "target_set": target_set}
        for name, outside in sorted(study.outside.items())
        for qubits in sorted(study.circuits[circuits].qubits)
        for target_set in (*BUILT_IN_SETS, *sorted(study.target_sets))
        if outside_file(study, name, targets_name(circuits, qubits, target_set)).exists()
    ]


def cells_of(study: Study, experiment: str) -> list[Cell]:
    rows = []
    for grid in getattr(study.experiments, experiment):
        choices = {name: values for name, values in grid if values}
        if experiment == "comparison":
            choices.setdefault("target_set", [*BUILT_IN_SETS, *sorted(study.target_sets)])
        rows += [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    rows += _outside_cells(study) if experiment == "comparison" else []
    cells: list[Cell] = []
    for cell in filter(None, (_cell(study, row) for row in rows)):
        if cell not in cells:
            cells.append(cell)
    return cells


def all_cells(study: Study) -> dict[str, list[Cell]]:
    return {experiment: cells_of(study, experiment) for experiment, _ in study.experiments}


def family_of(circuits: Circuits, qubits: int) -> Family:
    """Sets are sorted, so that reordering them makes nothing stale."""
    scale = qubits if circuits.lengths_per_qubit else 1
    return Family(
        qubits,
        sorted(circuits.gates),
        sorted(circuits.angles),
        [scale * k for k in range(circuits.lengths[0], circuits.lengths[1] + 1)],
        circuits.hadamard_layer,
        circuits.gate_subsets,
    )


def size_of(cell: Cell) -> int | str:
    return for_qubits(cell.size, cell.qubits)


def training_of(study: Study, cell: Cell) -> Training:
    return study.oracle if cell.recipe == "oracle" else study.training


def alpha_of(cell: Cell) -> int:
    return cell.alpha or 4 * cell.rank


def learns_from_oracle(cell: Cell) -> bool:
    return cell.generator == "llm" and cell.recipe == "oracle" and cell.control != "random-circuits"


def wording_of(cell: Cell) -> Wording:
    if cell.recipe == "thesis":
        return Wording(cell.language, cell.prompt, cell.tokens)
    tokens = "base" if cell.control == "base-tokenizer" else "oracle"
    return Wording(cell.language, "compact", tokens, cut_head=True)
