"""Before anything is queued, see that each base model can be had and can spell a circuit."""

from collections.abc import Iterable

import numpy as np

from ketsmith.data.prompts import answer, question
from ketsmith.generators.llm.base.fetch import SMALL_FILES, locate
from ketsmith.generators.llm.encoding.codec import Codec
from ketsmith.generators.llm.settings import Source
from ketsmith.quantum.gates import Gate
from ketsmith.quantum.render import render

_STATE = np.array([0.71, 0, -0.05j, 0.5 + 0.5j])
_CIRCUIT = (Gate("h", (0,)), Gate("rz", (1,), "-3*pi/4"), Gate("cx", (0, 1)))
_LANGUAGES = ("qasm", "python")


def check_base_models(bases: Iterable[Source]) -> None:
    questions = [question(_STATE, language, "full") for language in _LANGUAGES]
    answers = [answer(render(_CIRCUIT, 2, language), language, "full") for language in _LANGUAGES]
    for base in bases:
        Codec(locate(base, SMALL_FILES)).encode_checked(questions, answers, base.source)
