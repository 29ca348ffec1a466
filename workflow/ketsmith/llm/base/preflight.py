"""Before anything is queued, see that each base model can be had, can spell a circuit, and can be
trained and sampled."""

from collections.abc import Container, Iterable

import numpy as np

from ketsmith.llm.base.fetch import SMALL_FILES, locate, require_weights
from ketsmith.llm.base.miniature import try_in_miniature
from ketsmith.llm.encoding.codec import Codec
from ketsmith.llm.parts import Parts
from ketsmith.llm.settings import Source, Wording
from ketsmith.quantum.gates import Gate
from ketsmith.quantum.render import render
from ketsmith.tasks.state import GOAL

_STATE = np.array([0.71, 0, -0.05j, 0.5 + 0.5j])
_CIRCUIT = (Gate("h", (0,)), Gate("rz", (1,), "-3*pi/4"), Gate("cx", (0, 1)))
_LANGUAGES = ("qasm", "python")


def check_base_models(bases: Iterable[Source], whole_head: Container[Source] | None = None) -> None:
    """`whole_head` are those that are trained with all of their head; by default all are."""
    questions = [GOAL.question(_STATE, language, None) for language in _LANGUAGES]
    answers = [Parts(GOAL).answer(Wording(each), render(_CIRCUIT, 2, each)) for each in _LANGUAGES]
    for base in bases:
        folder = locate(base, SMALL_FILES)
        try_in_miniature(folder, base.source)
        cut_head = whole_head is not None and base not in whole_head
        Codec(folder, cut_head=cut_head).encode_checked(questions, answers, base.source)
        if base.folder:
            require_weights(folder, base.source)
