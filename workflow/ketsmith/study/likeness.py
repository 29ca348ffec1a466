"""Which of a study's circuits are the thesis's, so that its numbers may stand beside them."""

from ketsmith.study.schema import Circuits

_PUBLISHED = {
    "thesis": Circuits(),
    "furrutter": Circuits.model_validate(
        {
            "gates": ["h", "cx", "z", "x", "ccx", "swap"],
            "lengths": [2, 12],
            "lengths_per_qubit": False,
            "hadamard_layer": False,
            "gate_subsets": True,
        }
    ),
}
# The gate sets whose expressibility it reports.
_GATE_SETS = {
    **{name: circuits.gates for name, circuits in _PUBLISHED.items()},
    "selig": ["x", "y", "z", "h", "t", "tdg", "s", "sdg", "cx"],
    "discarded": ["x", "y", "z", "s", "h", "cx"],
}
FURRUTTERS_UNITARIES = 1_170_000  # that they train on
_WITH_H_LAYER = ("thesis", "discarded")


def _recipe(circuits: Circuits) -> object:
    drawing = circuits.model_dump(
        include={"lengths", "lengths_per_qubit", "hadamard_layer", "gate_subsets", "coupling"}
    )
    return drawing, set(circuits.gates), set(circuits.angles)


def drawn_like(circuits: Circuits) -> str | None:
    """Only Fürrutter et al. have targets that are picked for their rarity, and another task."""
    like = next((n for n, its in _PUBLISHED.items() if _recipe(its) == _recipe(circuits)), None)
    if circuits.task == Circuits().task:
        return None if circuits.targets_outside else like
    return like if (like, circuits.targets_outside) == ("furrutter", FURRUTTERS_UNITARIES) else None


def gate_set_like(circuits: Circuits) -> str | None:
    usual = (
        circuits.task == Circuits().task
        and circuits.coupling is None
        and set(circuits.angles) == set(Circuits().angles)
    )
    for name, gates in _GATE_SETS.items():
        if set(gates) == set(circuits.gates) and circuits.hadamard_layer == (name in _WITH_H_LAYER):
            return name if usual else None
    return None
