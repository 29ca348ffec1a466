"""One circuit, simulated for a batch of different angles."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterExpression

from ketsmith.applications.unrolling import Angle, Fixed, Rotation, unrolled
from ketsmith.errors import KetsmithError

MAX_QUBITS = 16


class Flip(NamedTuple):
    """new = own·state + other·state[partner]. A rotation has no `own`; `other` is its Pauli."""

    own: np.ndarray | None
    other: np.ndarray
    partner: np.ndarray


def _pauli_flip(rotation: Rotation, qubits: int) -> Flip:
    index = np.arange(2**qubits)
    other, flip = np.ones(2**qubits, dtype=complex), 0
    for letter, wire in zip(rotation.letters, rotation.wires, strict=True):
        sign = 1 - 2 * (index >> wire & 1)
        other *= {"X": 1, "Y": -1j * sign, "Z": sign}[letter]
        if letter != "Z":
            flip |= 1 << wire
    return Flip(None, other, index ^ flip)


def _step(piece: Fixed | Rotation, qubits: int) -> Flip | Fixed:
    """Most gates mix each amplitude with one other, which is quicker than a matrix product."""
    if isinstance(piece, Rotation):
        _, pauli, partner = turn = _pauli_flip(piece, qubits)
        if isinstance(piece.angle, ParameterExpression) and piece.angle.parameters:
            return turn
        half = float(piece.angle) / 2
        return Flip(np.full(2**qubits, np.cos(half)), -1j * np.sin(half) * pauli, partner)
    matrix, wires = piece
    flips = set(np.bitwise_xor(*np.nonzero(matrix)).tolist()) - {0}
    if len(flips) > 1:
        return piece
    flip, index = max(flips, default=0), np.arange(2**qubits)
    local = np.sum([(index >> wire & 1) << place for place, wire in enumerate(wires)], axis=0)
    partner = index ^ sum((flip >> place & 1) << wire for place, wire in enumerate(wires))
    other = matrix[local, local ^ flip] if flip else np.zeros(2**qubits)
    return Flip(matrix[local, local], other, partner)


def _multiplied(matrix: np.ndarray, wires: list[int], states: np.ndarray) -> np.ndarray:
    qubits = len(states).bit_length() - 1
    axes, front = [qubits - 1 - wire for wire in reversed(wires)], range(len(wires))
    moved = np.moveaxis(states.reshape(*[2] * qubits, -1), axes, front)
    product = (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape)
    return np.moveaxis(product, front, axes).reshape(states.shape)


class Program:
    """A circuit as fixed gates and Pauli rotations exp(−i·angle·P/2), each with its own angle.

    `expressions[k]` gives rotation k's angle in terms of the circuit's parameters.
    """

    def __init__(self, circuit: QuantumCircuit) -> None:
        if circuit.num_qubits > MAX_QUBITS:
            raise KetsmithError(
                f"the circuit has {circuit.num_qubits} qubits, and the limit is {MAX_QUBITS}."
            )
        self.qubits, self.parameters = circuit.num_qubits, list(circuit.parameters)
        pieces = unrolled(circuit)
        self.steps = [_step(piece, self.qubits) for piece in pieces]
        self.expressions: list[ParameterExpression] = [
            piece.angle
            for piece, step in zip(pieces, self.steps, strict=True)
            if isinstance(piece, Rotation) and isinstance(step, Flip) and step.own is None
        ]

    def _evaluated(self, expressions: list[Angle], values: np.ndarray) -> np.ndarray:
        bound = dict(zip(self.parameters, map(float, values), strict=True))
        numbers = [
            e.bind_all(bound) if isinstance(e, ParameterExpression) else e for e in expressions
        ]
        array = np.array(numbers, dtype=complex)
        if len(wrong := np.flatnonzero((array.imag != 0) | ~np.isfinite(array))):
            raise KetsmithError(
                f"'{expressions[wrong[0]]}' is no real number at the parameters {values}; an "
                "angle and its derivative must be real for every value."
            )
        return array.real

    def angles(self, values: np.ndarray) -> np.ndarray:
        return self._evaluated(self.expressions, values)

    @cached_property
    def _derivatives(self) -> dict[tuple[int, int], Angle]:
        columns = {parameter: column for column, parameter in enumerate(self.parameters)}
        return {
            (row, columns[parameter]): expression.gradient(parameter)
            for row, expression in enumerate(self.expressions)
            for parameter in expression.parameters
        }

    def jacobian(self, values: np.ndarray) -> np.ndarray:
        """The derivatives of the angles by the parameters, as [rotation, parameter]."""
        jacobian = np.zeros((len(self.expressions), len(self.parameters)))
        slopes = self._evaluated(list(self._derivatives.values()), values)
        for place, slope in zip(self._derivatives, slopes, strict=True):
            jacobian[place] = slope
        return jacobian

    def run(self, angles: np.ndarray) -> np.ndarray:
        """The states [amplitude, batch] that angles [batch, rotation] make of |0...0>."""
        states = np.zeros((2**self.qubits, len(angles)), dtype=complex)
        states[0] = 1
        turns = zip(np.cos(angles.T / 2), -1j * np.sin(angles.T / 2), strict=True)
        for step in self.steps:
            if isinstance(step, Fixed):
                states = _multiplied(step.matrix, step.wires, states)
                continue
            crossed = step.other[:, None] * states[step.partner]
            if step.own is None:
                cosine, sine = next(turns)
                states = cosine * states + sine * crossed
            else:
                states = step.own[:, None] * states + crossed
        return states

    def backpropagate(
        self, angles: np.ndarray, states: np.ndarray, observed: np.ndarray
    ) -> np.ndarray:
        """d<ψ|O|ψ>/d(angles) as [batch, rotation], from the final ψ and Oψ, as no device can."""
        both, slopes = np.stack([states, observed]), []
        turns = zip(np.cos(angles.T[::-1] / 2), 1j * np.sin(angles.T[::-1] / 2), strict=True)
        for step in reversed(self.steps):
            if isinstance(step, Fixed):
                both = np.stack([_multiplied(step.matrix.conj().T, step.wires, s) for s in both])
                continue
            crossed = (step.other.conj()[:, None] * both)[:, step.partner]
            if step.own is None:
                slopes.append(np.sum(both[1].conj() * crossed[0], axis=0).imag)
                cosine, sine = next(turns)
                both = cosine * both + sine * crossed
            else:
                both = step.own.conj()[:, None] * both + crossed
        return np.array(slopes[::-1]).T
