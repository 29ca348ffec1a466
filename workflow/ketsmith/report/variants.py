"""What the report needs to know of each recipe and generator, beyond the generator's own record.

Nothing else that the items share names a variant. One that is not listed here has the defaults.
"""

from dataclasses import dataclass

from ketsmith.evaluation.labels import Labels
from ketsmith.generators.registry import generator_named


@dataclass(frozen=True)
class Variant:
    colour: str = ""
    marker: str = ""
    # Of a recipe:
    published: bool = False  # it is the thesis's, and any other is marked as ours
    trains: bool = True
    free_angles: bool = False  # its answers have other angles than the dataset's
    teacher: str = ""  # a generator that the findings set it against
    own_loss: str = ""  # a note on its loss, if that is not the next token's cross-entropy
    # Of a generator:
    article: str = ""  # what its label takes in a sentence
    names_its_circuit: bool = False  # so a sentence needs no "the circuit from" before its label
    guide_line: bool = False  # the opening figure marks its fidelity across the panel


_FIDELITY_LOSS = (
    "The fidelity recipe's loss is 1 less the mean fidelity, plus a tenth of the layout's "
    "cross-entropy, less a small bonus for spread in the angles. Its training loss also holds the "
    "pull to the teacher's angles, which fades out."
)
# Both are in the order in which figures and tables list them.
RECIPES = {
    "fidelity": Variant("#7B2FBE", "o", free_angles=True, teacher="tree", own_loss=_FIDELITY_LOSS),
    "oracle": Variant("#D55E00", "D", free_angles=True),
    "thesis": Variant("#E69F00", "o", published=True),
    "untrained": Variant("#8C564B", "d", trains=False),
}
GENERATORS = {
    "stepwise": Variant("#0072B2", "^", article="the "),
    "beam": Variant("black", "v"),
    "product": Variant("#009E73", "s", article="the ", names_its_circuit=True, guide_line=True),
    "nearest": Variant("#CC79A7", "P", article="the "),
    "prefix": Variant("#56B4E9", "v"),
    "random": Variant("#666666", "X"),
    "tree": Variant("#B39DDB", "D"),
    "mottonen": Variant("#882255", "p"),
    "qiskit": Variant("#999933", "h"),
    "prepare": Variant("#117777", "*"),
}
VARIANTS = RECIPES | GENERATORS
# The findings set every contender against these. The product state is the least that one circuit
# should do, so it meets one sample. Beam search picks its best with a simulator, so meets the best.
YARDSTICKS = {"product": "avg_fidelity", "beam": "max_fidelity"}
# The sections of the config that close the page.
SETTINGS_SHOWN = {"training", "oracle", "fidelity", "stepwise", "beam", "sampling"}


def kind_of(labels: Labels) -> str:
    return labels.recipe or labels.generator


def variant_of(labels: Labels) -> Variant:
    return (RECIPES if labels.recipe else GENERATORS).get(kind_of(labels), Variant())


def is_ours(labels: Labels) -> bool:
    """Whether it is a language model with another recipe than the thesis's."""
    return labels.recipe is not None and not variant_of(labels).published


def has_free_angles(labels: Labels) -> bool:
    own_grid = variant_of(labels).free_angles and labels.control != "random-circuits"
    return own_grid or generator_named(labels.generator).free_angles


def has_random_weights(labels: Labels) -> bool:
    return labels.control == "no-pretraining"
