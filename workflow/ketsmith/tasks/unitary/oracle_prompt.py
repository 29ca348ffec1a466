"""The oracle recipe's prompt for unitaries: the gates, and each entry that is not 0.

An entry is its row, its column and its phase in units of pi, with the global phase fixed. Of its
size the prompt says only whether it is small beside the largest of its column.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Prompt
from ketsmith.quantum.gates import ARITY
from ketsmith.quantum.vectors import fix_phase, round_amplitudes
from ketsmith.tasks.unitary.goal import as_matrix

PHASE_STEPS = 4  # for each pi
NEGLIGIBLE, SMALL_BELOW, SMALL = 0.05, 0.8, " (small)"


def _entry(row: int, column: int, steps: int) -> str:
    return f" u{row},{column}={steps % (2 * PHASE_STEPS) / PHASE_STEPS:.2f}"


def question(target: np.ndarray, gates: Sequence[str] | None = None) -> str:
    rounded = round_amplitudes(as_matrix(target).T)
    columns = fix_phase(rounded.ravel()).reshape(rounded.shape)
    sizes, turns = np.abs(columns), np.rint(np.angle(columns) / np.pi * PHASE_STEPS).astype(int)
    small = sizes < SMALL_BELOW * sizes.max(axis=1, keepdims=True)
    entries = (
        _entry(row, column, turns[column, row]) + SMALL * bool(small[column, row])
        for column, row in np.argwhere(sizes > NEGLIGIBLE).tolist()
    )
    return "".join(["unitary", *(f" use:{gate}" for gate in gates or ()), *entries, " :="])


def words(qubits: int) -> dict[str, Meaning]:
    plain = [SMALL, *(f" use:{gate}" for gate in ARITY)]
    found: dict[str, Meaning] = {word: (word, 0.0) for word in plain}
    for row, column, steps in product(range(2**qubits), range(2**qubits), range(2 * PHASE_STEPS)):
        found[_entry(row, column, steps)] = (f"{row} {column}", math.pi * steps / PHASE_STEPS)
    return found


PROMPT = Prompt(question, words)
