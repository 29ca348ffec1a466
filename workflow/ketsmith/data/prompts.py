"""The question for a model that was trained elsewhere, as the card of an exported one cites it."""

from collections.abc import Sequence

import numpy as np

from ketsmith.llm.settings import Wording
from ketsmith.recipes.registry import built_in_parts
from ketsmith.variant import THESIS_TASK


def question(
    target: np.ndarray,
    language: str,
    style: str,
    allowed_gates: Sequence[str] | None = None,
    task: str = THESIS_TASK,
) -> str:
    wording = Wording(language, style)
    return built_in_parts(task, wording).question(wording, target, allowed_gates)
