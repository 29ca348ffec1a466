"""What the records of recipes and of generators have in common.

No stage imports a record. A record names its code by `Code`, and the rules hand that to the stages,
so an edit reruns only the runs that use it.
"""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace

from ketsmith.config_values import Section
from ketsmith.tasks.registry import THESIS_TASK


@dataclass(frozen=True, kw_only=True)
class Look:
    """All that the report is told of a variant. It travels with a run's labels."""

    colour: str = ""  # without one, the report picks a colour and a marker
    marker: str = "o"
    place: int = -1  # in figures and tables; the registries' order sets it
    article: str = ""  # what its label takes in a sentence
    names_its_circuit: bool = False  # so a sentence needs no "the circuit from" before its label
    guide_line: bool = False  # the opening figure marks its fidelity across the panel
    published: bool = False  # the thesis has it, and any other recipe is marked as ours
    free_angles: bool = False  # it uses other angles than the dataset's, which no score flags
    # Of a recipe:
    trains: bool = True  # if not, the base model is asked as it is
    pretrained: bool = True  # if not, the base model gets random weights
    teacher: str = ""  # a generator that the findings set it against
    own_loss: str = ""  # a note on its loss, if that is not the next token's cross-entropy


@dataclass(frozen=True, kw_only=True)
class Variant(Look):
    # Its section of the config, under its own name. Each setting can be swept, shows in the name
    # of a run that changes it, and is a column of summary.csv.
    settings: type[Section] | None = None
    borrows: tuple[str, ...] = ()  # other sections, or single settings as `section.setting`

    # A config that asks for more is refused.
    tasks: Collection[str] | None = (THESIS_TASK,)  # None for all
    most_qubits: int | None = None
    knows_gate_subsets: bool = True
    needs_any_rotation: bool = False  # of the gate set, with a CNOT or CZ
    needs_all_pairs: bool = False  # of the coupling

    def look(self, place: int) -> Look:
        return replace(Look(**{f.name: getattr(self, f.name) for f in fields(Look)}), place=place)
