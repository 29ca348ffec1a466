"""The training and sampling settings of a cell: the study's own, but for those that it changes."""

from typing import Any

from ketsmith.config_values import for_qubits
from ketsmith.study.schema import Cell, Study

BY_DECODING = {
    "top-p": ("top_p", "temperature"),
    "top-k": ("top_k", "temperature"),
    "beam": ("beams",),
    "greedy": (),
}
# These leave the model as it is, so runs that differ only in them share it.
OF_SAMPLING = ("top_p", "top_k", "beams", "temperature", "tries")


def of_sampling(cell: Cell) -> tuple[str, ...]:
    """The stepwise generator meets the price of a CNOT only when it is asked for circuits."""
    return (*OF_SAMPLING, "cnot_price") if cell.generator == "stepwise" else OF_SAMPLING


def study_settings(study: Study, cell: Cell) -> dict[str, Any]:
    """Those that apply to the cell, as the study's sections have them."""
    found: dict[str, Any] = {}
    if cell.generator == "stepwise":
        found = dict(study.stepwise)
    elif cell.generator == "beam":
        found = dict(study.beam)
    elif cell.generator == "tree":
        found = {"cnot_price": study.fidelity.cnot_price}
    elif cell.fine_tuned:
        found = dict(study.training if cell.recipe == "thesis" else getattr(study, cell.recipe))
    elif cell.generator == "llm":
        found = {"precision": study.training.precision, "reply_tokens": study.sampling.reply_tokens}
    if cell.generator == "llm":
        found |= {name: getattr(study.sampling, name) for name in BY_DECODING[cell.decoding]}
    return {k: for_qubits(v, cell.qubits) if isinstance(v, dict) else v for k, v in found.items()}


def settings_of(study: Study, cell: Cell) -> dict[str, Any]:
    return study_settings(study, cell) | cell.tuned


def suffix(cell: Cell, sampling: bool) -> str:
    """What sets a name apart from that of the run with the study's own settings."""
    return "".join(
        f"-{name.replace('_', '')}{value}".replace("learningrate", "lr")
        for name, value in sorted(cell.tuned.items())
        if (name in of_sampling(cell)) == sampling
    )
