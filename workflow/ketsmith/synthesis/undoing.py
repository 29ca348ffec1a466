"""The gates that take a sparse state towards |0...0>, with no vector of all the qubits.

Most are a reflection of one qubit where all controls match, and no more than a phase elsewhere.
One to five controls take 1, 3, 6, 10 and 14 CNOTs. Each further control takes 4, if qubits can be
borrowed. These are not given back as they were, for the other terms may be permuted at will.
The gates extend the relative-phase Toffolis of Maslov, Physical Review A 93, 022311 (2016).
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import rustworkx

from ketsmith.quantum.bit_sets import unpacked
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.coupling import Edges, as_graph
from ketsmith.synthesis.operations import NOT, Operation, Operations, inverse
from ketsmith.synthesis.problem import Problem
from ketsmith.synthesis.terms import Cnot


class Axis(NamedTuple):
    """A direction on the Bloch sphere."""

    polar: float
    azimuth: float


class Control(NamedTuple):
    qubit: int
    value: bool


class Shape(NamedTuple):
    """The inner controls apply Z. The others turn that into the reflection, from both sides."""

    cnots: int
    inner: int
    borrows: bool  # whether the inner controls act by flipping a borrowed qubit


X_AXIS, Z_AXIS = Axis(math.pi / 2, 0), Axis(0, 0)
MOST_IN_GRAY_CODE = 8


def mirror(state: np.ndarray) -> Axis:
    """The axis of the reflection that takes a one-qubit state to |0>."""
    zero, one = state
    return Axis(math.atan2(abs(one), abs(zero)), cmath.phase(one) - cmath.phase(zero))


@cache
def shape(controls: int, spare: int) -> Shape:
    if controls <= 1:
        return Shape(controls, 0, False)
    options = [
        Shape(2 * shape(controls - inner, 0).cnots + (2**inner if inner > 1 else 1), inner, False)
        for inner in range(1, min(controls, MOST_IN_GRAY_CODE + 1))
    ]
    for inner in range(max(2, controls - 5), controls) if spare else ():
        cnots = 2 * shape(controls - inner, 0).cnots + 2 + shape(inner, spare - 1).cnots
        options.append(Shape(cnots, inner, True))
    return min(options, key=lambda option: (option.cnots, option.borrows, option.inner))


def flips(controls: int, spare: int) -> list[int]:
    """For each qubit that is borrowed: it is flipped where this many first controls match."""
    _, inner, borrows = shape(controls, spare)
    return [inner, *flips(inner, spare - 1)] if borrows else []


@lru_cache(maxsize=64)
def _from_x(axis: Axis) -> np.ndarray:
    half, phase = axis.polar / 2 - math.pi / 4, cmath.exp(1j * axis.azimuth)
    cos, sin = math.cos(half), math.sin(half)
    return np.array([[cos, -sin], [phase * sin, phase * cos]])


def _with_one_control(control: Control, target: int, axis: Axis) -> Operations:
    turn = _from_x(axis)
    return [
        Operation((target,), turn.conj().T),
        Operation((control.qubit, target)),
        Operation((target,), turn if control.value else turn[:, ::-1]),
    ]


def _controlled_z(controls: Sequence[Control], target: int) -> Operations:
    """Where a control does not match, the target is left alone."""
    if len(controls) == 1:
        return _with_one_control(controls[0], target, Z_AXIS)
    steps = 2 ** len(controls)
    operations = []
    for step in range(1, steps + 1):
        control = controls[min((step & -step).bit_length(), len(controls)) - 1]  # a Gray code
        axis = Axis(math.pi / 2, step % 2 * math.pi / steps)
        operations += _with_one_control(control, target, axis)
    return operations


def reflection(
    controls: Sequence[Control], target: int, axis: Axis, borrowed: Sequence[int] = ()
) -> Operations:
    if len(controls) == 1:
        return _with_one_control(controls[0], target, axis)
    _, inner, borrows = shape(len(controls), len(borrowed))
    if borrows:
        link = _with_one_control(Control(borrowed[0], True), target, Z_AXIS)
        middle = link + reflection(controls[:inner], borrowed[0], X_AXIS, borrowed[1:]) + link
    else:
        middle = _controlled_z(controls[:inner], target)
    side = reflection(controls[inner:], target, Axis(axis.polar / 2, axis.azimuth))
    return inverse(side) + middle + side


class Undoing:
    """Terms keep their numbers. One that was merged into another has no amplitude left."""

    def __init__(self, state: SparseState) -> None:
        self.bits = unpacked(state.indices, state.qubits).T.copy()  # [qubit, term]
        self.amplitudes = state.amplitudes.astype(complex)
        self._operations: Operations = []
        self._open: dict[int, np.ndarray] = {}  # a qubit's state in each term, as [bit, term]
        self._pending: dict[int, np.ndarray] = {}

    def fold(self, cnots: Iterable[Cnot]) -> None:
        for control, target in cnots:
            self.bits[target] ^= self.bits[control]
            self._operations.append(Operation((control, target)))

    def join(self, qubit: int, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        """Make one term of each pair that differs only in that qubit, and give its states."""
        states = self._states(qubit)
        for kept, dropped in pairs:
            both = [kept, dropped]
            state = states[:, both] @ self.amplitudes[both]
            size = np.linalg.norm(state)
            states[:, kept], self.amplitudes[both] = state / size, (size, 0)
        return states

    def apply(self, operations: Operations) -> None:
        """They must leave each term a basis state, as each control must be when it acts."""
        for operation in operations:
            target = operation.qubits[-1]
            if operation.matrix is None:
                control = operation.qubits[0]
                if control in self._open or control in self._pending:
                    self._close(control)
                states = self._states(target)
                self._open[target] = np.where(self.bits[control], states[::-1], states)
                self._operations.append(operation)
            elif target in self._pending:
                self._pending[target] = operation.matrix @ self._pending[target]
            else:
                self._pending[target] = operation.matrix
        for qubit in sorted({*self._open, *self._pending}):
            self._close(qubit)

    def preparation(self, constant: Iterable[int]) -> Operations:
        """The way back, starting with |0> in the qubits that are the same in all terms by now."""
        term = np.argmax(np.abs(self.amplitudes))
        ones = [Operation((qubit,), NOT) for qubit in constant if self.bits[qubit, term]]
        return ones + inverse(self._operations)

    def _states(self, qubit: int) -> np.ndarray:
        if qubit not in self._open:
            self._open[qubit] = np.array([~self.bits[qubit], self.bits[qubit]], dtype=complex)
        if (matrix := self._pending.pop(qubit, None)) is not None:
            self._open[qubit] = matrix @ self._open[qubit]
            self._operations.append(Operation((qubit,), matrix))
        return self._open[qubit]

    def _close(self, qubit: int) -> None:
        zero, one = self._states(qubit)
        del self._open[qubit]
        self.bits[qubit] = np.abs(one) > 0.5
        self.amplitudes *= np.where(self.bits[qubit], one, zero)


@lru_cache(maxsize=1)
def _between(qubits: int, edges: Edges) -> list[list[float]]:
    graph = as_graph(qubits, edges)
    return (rustworkx.graph_distance_matrix(graph, null_value=qubits) - 1).tolist()


class Detours:
    """A guess at what routing will add to a CNOT, by which near qubits are preferred."""

    def __init__(self, problem: Problem) -> None:
        self._between = None if problem.edges is None else _between(problem.qubits, problem.edges)

    def of(self, cnots: Iterable[Cnot]) -> float:
        """One for each qubit that lies between the ends of a CNOT."""
        between = self._between
        return 0 if between is None else sum(between[one][other] for one, other in cnots)
