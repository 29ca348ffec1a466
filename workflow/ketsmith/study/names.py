"""The names of datasets, models and runs, and the labels that tables give them."""

from typing import Any

from ketsmith.config_values import size_text
from ketsmith.study.cells import (
    alpha_of,
    learns_from_oracle,
    learns_from_simulator,
    size_of,
    wording_of,
)
from ketsmith.study.schema import Cell, Study
from ketsmith.study.tuning import settings_of, suffix

CONTROLS = {
    "real-imaginary": "real and imaginary parts",
    "no-pretraining": "no pretraining",
    "random-circuits": "random circuits",
    "base-tokenizer": "base tokenizer",
}


def dataset_name(circuits: str, qubits: int, size: int | str) -> str:
    return f"{circuits}-{qubits}q-{size_text(size)}"


def training_data_name(cell: Cell) -> str:
    name = dataset_name(cell.circuits, cell.qubits, size_of(cell))
    if learns_from_simulator(cell):
        return f"unreserved-{name}"
    return f"oracle-{name}" if learns_from_oracle(cell) else name


def encoding_name(cell: Cell) -> str:
    wording = wording_of(cell)
    prompt = "" if wording.prompt == "full" else f"-{wording.prompt}"
    tokens = "" if wording.tokens == "base" else f"-{wording.tokens}-as-tokens"
    base = f"{cell.base}-random-weights" if cell.control == "no-pretraining" else cell.base
    price = f"-cnotprice{cell.tuned['cnot_price']}" if "cnot_price" in cell.tuned else ""
    return f"{base}-{training_data_name(cell)}-{cell.language}{prompt}{tokens}{price}"


def model_name(cell: Cell) -> str:
    return _plain_model_name(cell) + suffix(cell, sampling=False)


def _plain_model_name(cell: Cell) -> str:
    family = f"{cell.circuits}-{cell.qubits}q"
    if cell.generator == "stepwise":
        return f"stepwise-{family}-seed{cell.seed}"
    if cell.recipe == "untrained":
        prompt = "" if cell.prompt == "full" else f"-{cell.prompt}"
        shown = f"-examples{cell.examples}-seed{cell.seed}" if cell.examples else ""
        return f"untrained-{cell.base}-{family}-{cell.language}{prompt}{shown}"
    lora = f"r{cell.rank}" + ("" if alpha_of(cell) == 4 * cell.rank else f"-a{cell.alpha}")
    if cell.recipe == "thesis":
        return f"thesis-{encoding_name(cell)}-{lora}-seed{cell.seed}"
    data = dataset_name(cell.circuits, cell.qubits, size_of(cell))
    control = "" if cell.control == "none" else f"-{cell.control}"
    return f"{cell.recipe}-{cell.base}-{data}-{cell.language}{control}-{lora}-seed{cell.seed}"


def run_name(cell: Cell) -> str:
    """Cells of one name share their samples and scores."""
    if cell.traits.trained:
        way = cell.decoding if cell.generator == "llm" else cell.language
        unusual = "" if way in ("top-p", "qasm") else f"-{way}"
        return model_name(cell) + unusual + suffix(cell, sampling=True)
    family = f"{cell.circuits}-{cell.qubits}q"
    if not cell.traits.proposer:
        return f"outside-{cell.generator}-on-{family}"
    data = training_data_name(cell) if cell.traits.uses_dataset else family
    return f"baseline-{cell.generator}-on-{data}-{cell.language}{suffix(cell, sampling=False)}"


def labels(study: Study, cell: Cell) -> dict[str, Any]:
    """What identifies a cell's run, leaving out what does not apply to its generator."""
    found = cell.model_dump(include={"generator", "circuits", "qubits", "language"})
    found |= {"method": cell.traits.label, **settings_of(study, cell)}
    if cell.generator == "llm":
        base = study.base_models[str(cell.base)]
        found |= cell.model_dump(include={"base", "recipe", "decoding"})
        found |= {"model": base.source, "published_as": base.published_as}
        found |= {"method": f"{cell.base}, untrained", "prompt": wording_of(cell).prompt}
    if cell.fine_tuned:
        control = "" if cell.control == "none" else f", {CONTROLS[cell.control]}"
        found |= cell.model_dump(include={"control", "rank"})
        found |= {"alpha": alpha_of(cell), "tokens": wording_of(cell).tokens}
        found["method"] = f"{cell.base}, {cell.recipe} recipe{control}"
    elif cell.generator == "llm":
        found["examples"] = cell.examples
    if cell.uses_dataset:
        found |= {"dataset": training_data_name(cell), "size": size_of(cell)}
    if cell.traits.trained and found.get("examples") != 0:
        found["seed"] = cell.seed
    return found
