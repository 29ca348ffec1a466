"""The fidelity recipe's record and settings."""

from typing import Annotated, Literal

from ketsmith.config_values import ByQubits, Count, Positive, Price, Whole, Word, default
from ketsmith.jobs.job import Code
from ketsmith.recipes.recipe import (
    NO_PRETRAINING,
    REAL_IMAGINARY,
    AnswerTraining,
    Recipe,
)
from ketsmith.variant import OwnData, OwnPrompt, OwnTokens


class FidelityTraining(AnswerTraining):
    """The fidelity recipe's training."""

    epochs: ByQubits[Count] = default({2: 1, 3: 2})
    """Passes over the training records."""
    learning_rate: Positive = 1e-3
    """The optimiser's peak rate. This one suits pythia-14m; a larger model needs a lower one."""
    warmup_steps: Whole = 30
    """Steps over which the rate rises from 0."""
    decay: Annotated[Literal["cosine", "linear"], Word] = "linear"
    """`cosine` restarts at each epoch."""
    batch_size: ByQubits[Count] = default(32)
    """The global batch, over all GPUs and micro-batches."""
    cnot_price: Price = 0.01
    """The fidelity that a CNOT must promise, also in `tree`."""


FIDELITY = Recipe(
    settings=FidelityTraining,
    data=OwnData(
        "unreserved",
        Code("ketsmith.recipes.fidelity.dataset", "without_prompts_of"),
        rule="leave_out_reserve",
    ),
    prompt=OwnPrompt(
        "pauli",
        Code("ketsmith.recipes.fidelity.prompt", "PROMPT"),
        "`q0` holds the means of X, Y and Z on qubit 0. `x0*q1` holds the covariances of X on "
        "qubit 0 with X, Y and Z on qubit 1, and is left out if all three are 0. In a covariance, "
        "each qubit's axes are first turned, by RY and then RZ, so that Z lies along its means as "
        "shown. All numbers are in steps of 0.2.",
    ),
    tokens=OwnTokens(
        "tree",
        Code("ketsmith.recipes.fidelity.tokens", "vocabulary"),
        Code("ketsmith.recipes.fidelity.rows", "TreeRows"),
        settings=("cnot_price",),
    ),
    cut_head=True,
    objective=Code("ketsmith.recipes.fidelity.loss", "objective"),
    imitates=False,
    controls=REAL_IMAGINARY | NO_PRETRAINING,
    most_qubits=7,  # its loss follows 4^n numbers for each record
    knows_gate_subsets=False,
    needs_any_rotation=True,
    free_angles=True,
    rivals=("oracle",),
    own_loss=(
        "The fidelity recipe's loss is 1 less the mean fidelity, plus a tenth of the layout's "
        "cross-entropy, less a small bonus for spread in the angles. Its training loss also holds "
        "the pull to the teacher's angles, which fades out."
    ),
    colour="#7B2FBE",
)
