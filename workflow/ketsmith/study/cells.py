"""Experiments, spelt out as cells, and the names of the runs behind them."""

from itertools import product
from typing import Any

from ketsmith.study.schema import Cell, Circuits, Study
from ketsmith.study.values import for_qubits, size_text


def cells_of(study: Study, experiment: str) -> list[Cell]:
    amounts = study.sampling.model_dump(include={"targets", "samples", "repeats"})
    cells = []
    for grid in getattr(study.experiments, experiment):
        choices = {name: values for name, values in grid if values}
        for combination in product(*choices.values()):
            values = dict(study.run) | amounts | dict(zip(choices, combination, strict=True))
            if values["generator"] == "llm" and values["decoding"] in ("greedy", "beam"):
                values |= {"samples": 1, "repeats": 1}
            if (cell := Cell(**values)) not in cells:
                cells.append(cell)
    return cells


def all_cells(study: Study) -> dict[str, list[Cell]]:
    return {experiment: cells_of(study, experiment) for experiment, _ in study.experiments}


def family_settings(circuits: Circuits, qubits: int) -> dict[str, Any]:
    """The arguments of `Family`. Sets are sorted, so that reordering them makes nothing stale."""
    scale = qubits if circuits.lengths_per_qubit else 1
    return {
        "qubits": qubits,
        "gates": sorted(circuits.gates),
        "angles": sorted(circuits.angles),
        "lengths": [scale * k for k in range(circuits.lengths[0], circuits.lengths[1] + 1)],
        "hadamard_layer": circuits.hadamard_layer,
        "gate_subsets": circuits.gate_subsets,
    }


def size_of(cell: Cell) -> int | str:
    return for_qubits(cell.size, cell.qubits)


def alpha_of(cell: Cell) -> int:
    return cell.alpha or 4 * cell.rank


def dataset_name(circuits: str, qubits: int, size: int | str) -> str:
    return f"{circuits}-{qubits}q-{size_text(size)}"


def encoding_name(cell: Cell) -> str:
    parts = [cell.base, dataset_name(cell.circuits, cell.qubits, size_of(cell)), cell.language]
    parts += [cell.prompt] * (cell.prompt != "full")
    parts += [f"{cell.tokens}-as-tokens"] * (cell.tokens != "base")
    return "-".join(map(str, parts))


def model_name(cell: Cell) -> str:
    alpha = "" if alpha_of(cell) == 4 * cell.rank else f"-a{cell.alpha}"
    return f"thesis-{encoding_name(cell)}-r{cell.rank}{alpha}-seed{cell.seed}"


def run_name(cell: Cell) -> str:
    """Cells of one name share their samples and scores."""
    if cell.generator != "llm":
        return f"baseline-{cell.generator}-on-{cell.circuits}-{cell.qubits}q-{cell.language}"
    return model_name(cell) + ("" if cell.decoding == "top-p" else f"-{cell.decoding}")


def labels(study: Study, cell: Cell) -> dict[str, Any]:
    """What identifies a cell's run in a table. What does not apply to its generator is None."""
    general = cell.model_dump(include={"generator", "circuits", "qubits", "language"})
    base = study.base_models.get(cell.base or "")
    trained = {
        "recipe": "thesis",
        "base": cell.base,
        "model": base and base.source,
        "published_as": base and base.published_as,
        "dataset": dataset_name(cell.circuits, cell.qubits, size_of(cell)),
        "size": size_of(cell),
        "alpha": alpha_of(cell),
        **cell.model_dump(include={"rank", "prompt", "tokens", "decoding", "seed"}),
    }
    return general | (trained if cell.generator == "llm" else dict.fromkeys(trained))
