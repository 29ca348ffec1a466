"""A control's prompt: each amplitude's real and imaginary part, with the global phase fixed."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Prompt
from ketsmith.quantum.vectors import fix_phase, round_amplitudes

STEPS = 20  # for each unit


def _word(part: str, index: int, steps: int) -> str:
    return f" {part}{index}={steps / STEPS:+.2f}"


def question(state: np.ndarray, gates: Sequence[str] | None = None) -> str:
    parts = np.round(fix_phase(round_amplitudes(state)).view(float) * STEPS)
    steps = np.clip(parts, -STEPS, STEPS).astype(int).reshape(-1, 2).tolist()
    return "state" + "".join(
        _word("re", index, real) + _word("im", index, imaginary)
        for index, (real, imaginary) in enumerate(steps)
    )


def words(qubits: int) -> dict[str, Meaning]:
    """Each with its place on a circle."""
    every = product(range(2**qubits), ("re", "im"), range(-STEPS, STEPS + 1))
    return {
        _word(part, index, steps): (f"{part} {index}", math.pi / 2 * steps / STEPS)
        for index, part, steps in every
    }


PROMPT = Prompt(question, words)
