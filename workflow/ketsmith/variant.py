"""What the records of recipes, generators and tasks are made of.

No stage imports a record. A record names its code by `Code`, and the rules hand that to the stages,
so an edit reruns only the runs that use it.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from ketsmith.config_values import Section
from ketsmith.jobs.job import Code

# The default, and the only one that the thesis's items and the measures of entanglement apply to.
THESIS_TASK = "state"


class OwnData(NamedTuple):
    """A dataset that is made from the drawn one. Its training records lack the reserve."""

    name: str  # the first word of its folder
    rewrite: Code  # from a table of records and the reserved targets to a table of records
    rule: str = ""
    options: Mapping[str, Callable[[Any], Any]] = {}  # of `rewrite`, each from the `Family`

    @property
    def rule_name(self) -> str:
        return self.rule or f"rewrite_{self.name}"


class OwnPrompt(NamedTuple):
    """Another wording of the question. The answer is then the bare circuit."""

    name: str
    prompt: Code  # a `Prompt`
    legend: str = ""  # for the card of an exported model


class OwnTokens(NamedTuple):
    name: str
    vocabulary: Code  # returns a `Vocabulary`; see llm/parts.py
    rows: Code | None = None  # returns their `NewRows`, if each is not to have a row of its own
    settings: tuple[str, ...] = ()  # of the recipe, which `vocabulary` then gets with the family


class Learner(NamedTuple):
    """The stages of a generator that trains on a CPU. Their arguments are in learners.smk."""

    train: Code
    sample: Code
    seen: Code  # lists the targets that it may have met in training
    of_sampling: tuple[str, ...] = ()  # the settings that leave its model as it is
    proposer: Code | None = None  # gets the language, its `model` and those; with one, it can teach


@dataclass(frozen=True, kw_only=True)
class Look:
    """All that the report is told of a variant. It travels with a run's labels."""

    colour: str = ""  # without one, the report picks a colour and a marker
    marker: str = "o"
    place: int = -1  # in figures and tables; the registries' order sets it
    article: str = ""  # what its label takes in a sentence
    guide_line: bool = False  # the opening figure marks its fidelity across the panel
    published: bool = False  # the thesis has it, and any other recipe is marked as ours
    free_angles: bool = False  # it uses other angles than the dataset's, which no score flags
    # Of a recipe:
    trains: bool = True  # if not, the base model is asked as it is
    pretrained: bool = True  # if not, the base model gets random weights
    own_loss: str = ""  # a note on its loss, if that is not the next token's cross-entropy


@dataclass(frozen=True, kw_only=True)
class Variant(Look):
    # Its section of the config, under its own name. Each setting can be swept, shows in the name
    # of a run that changes it, and is a column of summary.csv.
    settings: type[Section] | None = None
    borrows: tuple[str, ...] = ()  # other sections, or single settings as `section.setting`

    # A config that asks for more is refused.
    tasks: Collection[str] | None = (THESIS_TASK,)  # None for all; a task can add itself
    most_qubits: int | None = None
    knows_gate_subsets: bool = True
    needs_any_rotation: bool = False  # of the gate set, with a CNOT or CZ
    needs_all_pairs: bool = False  # of the coupling

    def look(self, place: int) -> Look:
        return replace(Look(**{f.name: getattr(self, f.name) for f in fields(Look)}), place=place)
