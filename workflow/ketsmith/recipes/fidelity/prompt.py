"""How a qubit's X, Y or Z varies with another's three, if it does; then each one's means."""

import math
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Prompt
from ketsmith.quantum.paulis import angles_of, correlations, turned_axes
from ketsmith.quantum.vectors import normalised, round_amplitudes

CORRELATION_STEPS = 5  # it shows multiples of 1/5


def _in_steps(values: np.ndarray) -> np.ndarray:
    # Rounding to 9 places first keeps float noise from deciding ties such as 0.5.
    return np.round(np.round(values * CORRELATION_STEPS, 9)).astype(int)


def shown_correlations(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Bloch vectors and covariances of the thesis's rounded state, in whole steps.

    In a covariance, a qubit's axes are turned so that Z lies along its Bloch vector as shown.
    """
    bloch, covariances = correlations(normalised(round_amplitudes(state)))
    axes = turned_axes(angles_of(shown := _in_steps(bloch)))
    return shown, _in_steps(axes[:, None] @ covariances @ axes.mT)


def _vector(steps: Sequence[int]) -> str:
    return f"({','.join(f'{k / CORRELATION_STEPS:+.1f}' for k in steps)})"


def bloch_word(qubit: int, steps: Sequence[int]) -> str:
    return f" q{qubit}={_vector(steps)}"


def covariance_word(first: int, axis: str, second: int, steps: Sequence[int]) -> str:
    return f" {axis}{first}*q{second}={_vector(steps)}"


def question(state: np.ndarray, gates: Sequence[str] | None = None) -> str:
    bloch, covariances = shown_correlations(state)
    pairs = [
        covariance_word(first, axis, second, row)
        for first, second in combinations(range(len(bloch)), 2)
        for axis, row in zip("xyz", covariances[first, second].tolist(), strict=True)
        if any(row)
    ]
    means = (bloch_word(qubit, row) for qubit, row in enumerate(bloch.tolist()))
    return "".join(["state", *pairs, *means])


def words(qubits: int) -> dict[str, Meaning]:
    """Each word is a vector of length at most 1, rounded to a grid."""
    grid = product(range(-CORRELATION_STEPS, CORRELATION_STEPS + 1), repeat=3)
    nearest_corner = {point: [max(abs(k) - 0.5, 0) for k in point] for point in grid}
    points = [p for p, corner in nearest_corner.items() if math.hypot(*corner) <= CORRELATION_STEPS]
    tokens: dict[str, Meaning] = {}
    for point in points:
        x, y, z = (k / CORRELATION_STEPS for k in point)
        for qubit in range(qubits):
            tokens[bloch_word(qubit, point)] = (f"bloch {qubit}", x, y, z)
        for (first, second), axis in product(combinations(range(qubits), 2), "xyz"):
            word = covariance_word(first, axis, second, point)
            tokens[word] = (f"{axis} {first} {second}", x, y, z)
    return tokens


PROMPT = Prompt(question, words)
