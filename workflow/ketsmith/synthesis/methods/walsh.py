"""For real states without much structure, such as photographs: keep the strongest rotations.

Each qubit, from the highest, is turned by an angle that depends on those above it. That angle is a
sum of Walsh functions, one RY between CNOTs for each, and most of them are too weak to matter.
"""

from collections.abc import Iterator

import numpy as np

from ketsmith.quantum.bit_sets import members
from ketsmith.quantum.vectors import qubit_count
from ketsmith.synthesis.cuts import real_if_possible
from ketsmith.synthesis.operations import Operation, Operations
from ketsmith.synthesis.problem import INEXACT, Candidate, Problem
from ketsmith.synthesis.real_gates import ry

FEWEST, STEP = 32, 1.12  # rotations
MOST_ROTATIONS = 40_000
MOST_CHECKED = 2**31  # rotations times the amplitudes that the check must simulate for each
SECONDS_TO_CHECK = 6e-9  # for each of those
REFITS = 2


def _transformed(values: np.ndarray) -> np.ndarray:
    """The Walsh–Hadamard transform, up to five qubits at a time. Twice over, it gives 2^n times."""
    left = qubit_count(values)
    while left:
        index = np.arange(2 ** min(left, 5))
        signs = 1.0 - 2 * (np.bitwise_count(index[:, None] & index) % 2)
        values, left = (values.reshape(len(index), -1).T @ signs).ravel(), left - min(left, 5)
    return values


class Angles:
    """Entry 2^d + x belongs to the qubit that has d qubits above it, when these hold x."""

    def __init__(self, state: np.ndarray) -> None:
        self.state, self.levels = (
            state,
            [slice(2**d, 2 ** (d + 1)) for d in range(qubit_count(state))],
        )
        self.exact, self.weights, self.terms = np.zeros((3, len(state)))
        for level in reversed(self.levels):
            zero, one = state.reshape(-1, 2).T
            state = np.hypot(zero, one)
            angles, weights = 2 * np.arctan2(one, zero), state**2
            mean = weights @ angles
            # Where there is little weight the angle matters little, and must not make terms.
            self.exact[level], self.weights[level] = angles, weights / weights.max()
            tamed = mean + (angles - mean) * np.minimum(1, weights * len(weights)) ** 0.5
            self.terms[level] = _transformed(tamed) / len(angles)

    def fitted(self, kept: np.ndarray) -> tuple[np.ndarray, float]:
        """The kept terms, by weighted least squares, and the error of the state that they make."""
        terms, made = np.where(kept, self.terms, 0), np.ones(1)
        for level in self.levels:
            angles, weights = _transformed(terms[level]), self.weights[level]
            for _ in range(REFITS):  # steepest descent
                slope = kept[level] * _transformed(weights * (self.exact[level] - angles))
                if (bend := weights @ (change := _transformed(slope)) ** 2) > 0:
                    terms[level] += (slope @ slope) / bend * slope
                    angles = angles + (slope @ slope) / bend * change
            made = (made * [np.cos(angles / 2), np.sin(angles / 2)]).T.ravel()
        return terms, 1 - float(made @ self.state) ** 2


def _gates(terms: np.ndarray, qubit: int) -> Operations:
    """From each Walsh function to the nearest that is left, and at last back to none."""
    operations: Operations = []
    left, here = np.flatnonzero(terms), 0
    while len(left):
        nearest = int(np.argmin(np.bitwise_count(left ^ here)))
        there, left = int(left[nearest]), np.delete(left, nearest)
        operations += [Operation((qubit + 1 + bit, qubit)) for bit in members(here ^ there)]
        operations.append(ry(terms[here := there], qubit))
    return operations + [Operation((qubit + 1 + bit, qubit)) for bit in members(here)]


def circuits(problem: Problem[np.ndarray]) -> Iterator[Candidate]:
    if not problem.wanted(FEWEST // 2, INEXACT):
        return
    if np.iscomplexobj(state := real_if_possible(problem.state)):
        return
    angles, count, qubits = Angles(state), FEWEST, problem.qubits
    sizes = np.abs(angles.terms)
    sizes[[level.start for level in angles.levels]] = np.inf  # these take no CNOT
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    while count < min(len(state), MOST_ROTATIONS) and problem.wanted(count - qubits, INEXACT):
        kept = ranks < count
        checking = sum(int(kept[level].sum()) * level.stop for level in angles.levels)
        if checking > MOST_CHECKED or problem.expired(checking * SECONDS_TO_CHECK):
            return
        terms, error = angles.fitted(kept)
        if error < INEXACT:
            return
        if problem.wanted(count - qubits, error):
            by_level = enumerate(angles.levels, start=1)
            gates = [gate for d, level in by_level for gate in _gates(terms[level], qubits - d)]
            yield Candidate(gates, error)
        count = int(count * STEP)
