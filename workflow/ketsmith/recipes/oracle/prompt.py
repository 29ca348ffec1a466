"""Each amplitude's size, and its phase in units of pi after the global phase is fixed."""

import math
from collections.abc import Sequence

import numpy as np

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Prompt
from ketsmith.quantum.vectors import fix_phase, round_amplitudes

SIZE_STEPS, PHASE_STEPS = 20, 20  # it shows multiples of 1/20 and of pi/20


def _size_word(index: int, steps: int) -> str:
    return f" r{index}={steps / SIZE_STEPS:.2f}"


def _phase_word(index: int, steps: int) -> str:
    return f" p{index}={steps / PHASE_STEPS:+.2f}"


def question(state: np.ndarray, gates: Sequence[str] | None = None) -> str:
    state = fix_phase(round_amplitudes(state))
    sizes = np.minimum(np.round(np.abs(state) * SIZE_STEPS), SIZE_STEPS).astype(int).tolist()
    turns = np.round(np.angle(state) / np.pi * PHASE_STEPS).astype(int).tolist()
    return "state" + "".join(
        _size_word(index, size)
        + _phase_word(index, 0 if not size else abs(turn) if turn == -PHASE_STEPS else turn)
        for index, (size, turn) in enumerate(zip(sizes, turns, strict=True))
    )


def words(qubits: int) -> dict[str, Meaning]:
    """Each with its place on a circle."""
    found: dict[str, Meaning] = {}
    for index in range(2**qubits):
        for steps in range(SIZE_STEPS + 1):
            found[_size_word(index, steps)] = (f"size {index}", math.pi * steps / SIZE_STEPS)
        for steps in range(1 - PHASE_STEPS, PHASE_STEPS + 1):
            found[_phase_word(index, steps)] = (f"phase {index}", math.pi / 2 * steps / PHASE_STEPS)
    return found


PROMPT = Prompt(question, words)
