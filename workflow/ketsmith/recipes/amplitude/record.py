"""The amplitude recipe's record and settings."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from ketsmith.config_values import ByQubits, Count, Positive, Price, Whole, Word, default
from ketsmith.jobs.job import Code
from ketsmith.recipes.recipe import NO_PRETRAINING, AnswerTraining, Recipe
from ketsmith.variant import OwnData, OwnPrompt, OwnTokens

Cnots = Annotated[Whole, Field(le=12)]


class AmplitudeTraining(AnswerTraining):
    """The amplitude recipe's training."""

    epochs: ByQubits[Count] = default({2: 3, 3: 20, 4: 32})
    """Passes over the training records. Each pass makes fresh states of them."""
    learning_rate: Positive = 4e-3
    """The optimiser's peak rate. This one suits a tiny model; a larger one needs a lower one."""
    warmup_steps: Whole = 50
    """Steps over which the rate rises from 0."""
    decay: Annotated[Literal["cosine", "linear"], Word] = "linear"
    """`cosine` restarts at each epoch."""
    batch_size: ByQubits[Count] = default(128)
    """The global batch, over all GPUs and micro-batches."""
    cnots: ByQubits[Cnots] = default({2: 1, 3: 3, 4: 6})
    """The most CNOTs in a circuit."""
    cnot_price: Price = 0.005
    """The fidelity that a CNOT must promise."""

    @field_validator("cnots")
    @classmethod
    def _at_least_one(cls, cnots: dict[int, int]) -> dict[int, int]:
        """Not in the type, by which a line reads every variant's `cnots`."""
        if 0 in cnots.values():
            raise ValueError("the amplitude recipe needs at least 1 CNOT")
        return cnots


def _code(module: str, name: str) -> Code:
    return Code(f"ketsmith.recipes.amplitude.{module}", name)


AMPLITUDE = Recipe(
    settings=AmplitudeTraining,
    data=OwnData("unshown", _code("dataset", "without_prompts_of")),
    prompt=OwnPrompt(
        "amplitudes",
        _code("prompt", "PROMPT"),
        "Each amplitude stands after its index, in steps of 0.05. The global phase is turned until "
        "the first amplitude that is not 0 is positive.",
    ),
    tokens=OwnTokens(
        "sphere", _code("tokens", "vocabulary"), _code("rows", "AmplitudeRows"), ("cnots",)
    ),
    cut_head=True,
    objective=_code("loss", "objective"),
    uses_reserve=True,
    imitates=False,
    controls=NO_PRETRAINING,
    most_qubits=5,  # it has 1,400 tokens for each amplitude
    knows_gate_subsets=False,
    needs_any_rotation=True,
    free_angles=True,
    rivals=("fidelity", "oracle"),
    own_loss=(
        "The amplitude recipe's loss is 1 less the fidelity on fresh states, plus small terms for "
        "the choice of a layout and the order of its tokens."
    ),
    colour="#C2185B",
    marker="s",
)
