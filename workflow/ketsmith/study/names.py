"""The names of datasets, models and runs, and the labels that tables give them."""

from typing import Any

from ketsmith.study.cells import alpha_of, learns_from_oracle, size_of, wording_of
from ketsmith.study.schema import Cell, Study
from ketsmith.study.values import size_text


def dataset_name(circuits: str, qubits: int, size: int | str) -> str:
    return f"{circuits}-{qubits}q-{size_text(size)}"


def training_data_name(cell: Cell) -> str:
    name = dataset_name(cell.circuits, cell.qubits, size_of(cell))
    return f"oracle-{name}" if learns_from_oracle(cell) else name


def encoding_name(cell: Cell) -> str:
    wording = wording_of(cell)
    prompt = "" if wording.prompt == "full" else f"-{wording.prompt}"
    tokens = "" if wording.tokens == "base" else f"-{wording.tokens}-as-tokens"
    return f"{cell.base}-{training_data_name(cell)}-{cell.language}{prompt}{tokens}"


def model_name(cell: Cell) -> str:
    if cell.generator == "stepwise":
        return f"stepwise-{cell.circuits}-{cell.qubits}q-seed{cell.seed}"
    lora = f"r{cell.rank}" + ("" if alpha_of(cell) == 4 * cell.rank else f"-a{cell.alpha}")
    if cell.recipe == "thesis":
        return f"thesis-{encoding_name(cell)}-{lora}-seed{cell.seed}"
    data = dataset_name(cell.circuits, cell.qubits, size_of(cell))
    control = "" if cell.control == "none" else f"-{cell.control}"
    return f"oracle-{cell.base}-{data}-{cell.language}{control}-{lora}-seed{cell.seed}"


def run_name(cell: Cell) -> str:
    """Cells of one name share their samples and scores."""
    if cell.generator == "llm":
        return model_name(cell) + ("" if cell.decoding == "top-p" else f"-{cell.decoding}")
    if cell.generator == "stepwise":
        return model_name(cell) + ("" if cell.language == "qasm" else f"-{cell.language}")
    family = f"{cell.circuits}-{cell.qubits}q"
    if not cell.traits.proposer:
        return f"outside-{cell.generator}-on-{family}"
    data = training_data_name(cell) if cell.traits.uses_dataset else family
    return f"baseline-{cell.generator}-on-{data}-{cell.language}"


def labels(study: Study, cell: Cell) -> dict[str, Any]:
    """What identifies a cell's run, leaving out what does not apply to its generator."""
    found = cell.model_dump(include={"generator", "circuits", "qubits", "language"})
    found |= {"method": cell.traits.label, "role": cell.traits.role}
    if cell.generator == "llm":
        base, wording = study.base_models[str(cell.base)], wording_of(cell)
        control = "" if cell.control == "none" else f", {cell.control.replace('-', ' ')}"
        found |= cell.model_dump(include={"base", "recipe", "control", "rank", "decoding"}) | {
            "method": f"{cell.base}, {cell.recipe} recipe{control}",
            "model": base.source,
            "published_as": base.published_as,
            "alpha": alpha_of(cell),
            "prompt": wording.prompt,
            "tokens": wording.tokens,
        }
    if cell.traits.uses_dataset:
        found |= {"dataset": training_data_name(cell), "size": size_of(cell)}
    if cell.traits.trained:
        found["seed"] = cell.seed
    return found
