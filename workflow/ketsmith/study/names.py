"""The names of datasets, models and runs, and the labels that tables give them."""

from typing import Any

from ketsmith.study.cells import alpha_of, encoding_settings, learns_from_oracle, size_of
from ketsmith.study.schema import BASELINES, Cell, Study
from ketsmith.study.values import size_text

METHODS = {
    "stepwise": "stepwise network",
    "random": "random circuits",
    "prefix": "random gates, best prefix",
    "nearest": "nearest training state",
    "product": "best product state",
    "exhaustive": "exhaustive search",
}


def dataset_name(circuits: str, qubits: int, size: int | str) -> str:
    return f"{circuits}-{qubits}q-{size_text(size)}"


def training_data_name(cell: Cell) -> str:
    return "oracle-" * learns_from_oracle(cell) + dataset_name(
        cell.circuits, cell.qubits, size_of(cell)
    )


def encoding_name(cell: Cell) -> str:
    settings = encoding_settings(cell)
    parts = [cell.base, training_data_name(cell), cell.language]
    parts += [settings["prompt"]] * (settings["prompt"] != "full")
    parts += [f"{settings['tokens']}-as-tokens"] * (settings["tokens"] != "base")
    return "-".join(map(str, parts))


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
    data = (
        training_data_name(cell)
        if cell.generator == "nearest"
        else f"{cell.circuits}-{cell.qubits}q"
    )
    if cell.generator in BASELINES:
        return f"baseline-{cell.generator}-on-{data}-{cell.language}"
    return f"outside-{cell.generator}-on-{data}"


def labels(study: Study, cell: Cell) -> dict[str, Any]:
    """What identifies a cell's run in a table. What does not apply to its generator is None."""
    base = study.base_models.get(cell.base or "")
    of_llm = {
        "base": cell.base,
        "model": base and base.source,
        "published_as": base and base.published_as,
        "dataset": training_data_name(cell),
        "size": size_of(cell),
        "alpha": alpha_of(cell),
        **cell.model_dump(include={"recipe", "control", "rank", "decoding", "seed"}),
        **{key: encoding_settings(cell)[key] for key in ("prompt", "tokens")},
    }
    applying = {"llm": of_llm.keys(), "stepwise": ["seed"], "nearest": ["dataset", "size"]}
    method = METHODS.get(cell.generator, cell.generator)
    if cell.generator == "llm":
        method = f"{cell.base}, {cell.recipe} recipe"
        method += "" if cell.control == "none" else f", {cell.control.replace('-', ' ')}"
    return {
        "method": method,
        **cell.model_dump(include={"generator", "circuits", "qubits", "language"}),
        **{k: v if k in applying.get(cell.generator, ()) else None for k, v in of_llm.items()},
    }
