"""The record of a recipe. Whatever it leaves out is done as in the thesis."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple

from ketsmith.config_values import ByQubits, Count, Positive, Section, Whole, Word, default
from ketsmith.jobs.job import Code
from ketsmith.variant import OwnData, OwnPrompt, OwnTokens, Variant


class Training(Section):
    """LoRA fine-tuning."""

    epochs: ByQubits[Count] = default(10)
    """Passes over the training records."""
    learning_rate: Positive = 2e-4
    """The optimiser's peak rate."""
    warmup_steps: Whole = 250
    """Steps until that peak."""
    decay: Annotated[Literal["cosine", "linear"], Word] = "cosine"
    """`cosine` restarts at each epoch."""
    batch_size: ByQubits[Count] = default({2: 64, 3: 32, 4: 16})
    """The global batch, over all GPUs and micro-batches."""
    loss_on: Annotated[Literal["all", "answer"], Word] = "all"
    """The tokens that the loss covers."""
    eval_steps: Count = 500
    """Steps between evaluations. The checkpoint of lowest loss is kept."""
    eval_records: Count | None = None
    """The most records in an evaluation; by default all."""
    precision: Annotated[Literal["bf16", "fp32"], Word] = "bf16"
    """Of the base model, also in sampling. LoRA's weights are fp32."""


class AnswerTraining(Training):
    """As under `training`, but a head that is cut down knows no word of a prompt."""

    loss_on: Annotated[Literal["answer"], Word] = "answer"
    """The tokens that the loss covers."""


class Control(NamedTuple):
    """The recipe with one of its parts taken back."""

    label: str
    changes: Mapping[str, Any]  # to the recipe's fields


@dataclass(frozen=True, kw_only=True)
class Recipe(Variant):
    """Its `settings` may extend `Training`, or hold only what it adds to the section `training`."""

    borrows: tuple[str, ...] = ("training",)
    data: OwnData | None = None
    prompt: OwnPrompt | None = None
    tokens: OwnTokens | None = None
    cut_head: bool = False  # the head scores only the tokens of answers
    # From the network, its weights and the settings `of_objective` to a loss and an optimiser.
    objective: Code | None = None
    uses_reserve: bool = False  # its objective makes states of its own, and gets the `reserve`
    imitates: bool = True  # it learns the records' circuits, so a teacher may write them
    controls: Mapping[str, Control] = field(default_factory=dict)
    rivals: tuple[str, ...] = ()  # recipes that the report pairs it with, besides the thesis's

    def under(self, control: str) -> "Recipe":
        return replace(self, **self.controls[control].changes) if control in self.controls else self

    @property
    def has_own_wording(self) -> bool:
        return bool(self.prompt or self.tokens)

    @property
    def of_objective(self) -> list[str]:
        """Its settings that neither the training nor its tokens read."""
        read = [*Training.model_fields, *(self.tokens.settings if self.tokens else ())]
        return [name for name in (self.settings or Training).model_fields if name not in read]


NO_PRETRAINING = {"no-pretraining": Control("no pretraining", {"pretrained": False})}
CARTESIAN = OwnPrompt(
    "cartesian",
    Code("ketsmith.recipes.cartesian_prompt", "PROMPT"),
    "Each amplitude has its real and imaginary part in steps of 0.05, with the global phase fixed.",
)
REAL_IMAGINARY = {"real-imaginary": Control("real and imaginary parts", {"prompt": CARTESIAN})}
