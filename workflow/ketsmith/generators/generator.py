"""The record of a generator."""

from dataclasses import dataclass
from typing import Literal

from ketsmith.jobs.job import Code
from ketsmith.variant import Learner, Variant


@dataclass(frozen=True)
class Generator(Variant):
    """It has a proposer, a learner or a recipe. With none, its samples come from outside."""

    label: str  # its name in tables
    proposer: Code | None = None  # gets the language, the generator's settings and what it uses
    # Contenders are paired with references. A floor only shows what luck achieves, and a ceiling
    # what a construction does that is bound by neither the angles nor the length of the circuits.
    role: Literal["contender", "reference", "floor", "ceiling"] = "contender"
    one_circuit: bool = False  # it has just one answer for a target
    uses_family: bool = False  # it is told the gates, angles and lengths of the dataset's circuits
    rewrites_rotations: bool = False  # it is told them only to rewrite its RY in their terms
    uses_dataset: bool = False  # it reads the training records
    uses_goal: bool = False  # it is told its task's `Goal`
    unaided: bool = False  # it has no simulator, so each prefix of its circuits is scored too
    counts_calls: bool = True  # if not, its samples' simulator calls are missing, and not 0
    learner: Learner | None = None
    has_recipe: bool = False  # it is a language model

    @property
    def trained(self) -> bool:
        """Whether it has a model, and a seed for it."""
        return self.has_recipe or self.learner is not None
