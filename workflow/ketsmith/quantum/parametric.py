"""One circuit, simulated for a batch of different angles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterExpression
from qiskit.quantum_info import Pauli

from ketsmith.errors import KetsmithError

ROTATIONS = {"rx": "X", "ry": "Y", "rz": "Z", "rxx": "XX", "ryy": "YY", "rzz": "ZZ"}
_BASIS = [*ROTATIONS, "cx", "cz", "h", "x", "u"]
MAX_QUBITS = 16


class Step(NamedTuple):
    """new = own·state + other·state[partner]. A rotation's `other` is its Pauli operator."""

    own: np.ndarray | None
    other: np.ndarray
    partner: np.ndarray


def _step(matrix: np.ndarray, wires: Sequence[int], qubits: int, rotation: bool) -> Step:
    index = np.arange(2**qubits)
    local = sum((index >> wire & 1) << place for place, wire in enumerate(wires)) + 0 * index
    rows, columns = np.nonzero(matrix if rotation else matrix - np.diag(np.diag(matrix)))
    flip = int(rows[0] ^ columns[0]) if len(rows) else 0
    partner = index ^ sum((flip >> place & 1) << wire for place, wire in enumerate(wires))
    other = matrix[local, local ^ flip] * (rotation or flip != 0)
    return Step(None if rotation else matrix[local, local], other, partner)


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
        self.steps: list[Step] = []
        self.expressions: list[ParameterExpression] = []
        if not set(circuit.count_ops()) <= set(_BASIS[: -1 if self.parameters else None]):
            circuit = transpile(circuit, basis_gates=_BASIS[:-1], optimization_level=0)
        for gate in (gate for gate in circuit.data if gate.name != "barrier"):
            if gate.name not in _BASIS:
                raise KetsmithError(f"the circuit holds '{gate.name}', which is no unitary gate.")
            wires = [circuit.find_bit(qubit).index for qubit in gate.qubits]
            rotation = gate.is_parameterized()
            matrix = Pauli(ROTATIONS[gate.name]).to_matrix() if rotation else gate.matrix
            self.steps.append(_step(matrix, wires, self.qubits, rotation))
            self.expressions += gate.params * rotation

    def angles(self, values: np.ndarray) -> np.ndarray:
        bound = dict(zip(self.parameters, map(float, values), strict=True))
        return np.array(
            [expression.bind_all(bound) for expression in self.expressions], dtype=float
        )

    def chain_rule(self, values: np.ndarray, by_angle: np.ndarray) -> np.ndarray:
        """From derivatives by each rotation's angle to derivatives by each parameter."""
        bound = dict(zip(self.parameters, map(float, values), strict=True))
        total = dict.fromkeys(self.parameters, 0.0)
        for expression, outer in zip(self.expressions, by_angle, strict=True):
            for parameter in expression.parameters:
                inner = expression.gradient(parameter)
                total[parameter] += outer * (
                    inner.bind_all(bound) if isinstance(inner, ParameterExpression) else inner
                )
        return np.real(list(total.values()))

    def run(self, angles: np.ndarray, states: np.ndarray | None = None) -> np.ndarray:
        """The states [amplitude, batch] for angles [batch, rotation], from |0...0> by default."""
        if states is None:
            states = np.zeros((2**self.qubits, len(angles)), dtype=complex)
            states[0] = 1
        turns = zip(np.cos(angles.T / 2), -1j * np.sin(angles.T / 2), strict=True)
        for own, other, partner in self.steps:
            crossed = other[:, None] * states[partner]
            if own is None:
                cosine, sine = next(turns)
                states = cosine * states + sine * crossed
            else:
                states = own[:, None] * states + crossed
        return states

    def backpropagate(
        self, angles: np.ndarray, states: np.ndarray, observed: np.ndarray
    ) -> np.ndarray:
        """d<ψ|O|ψ>/d(angles) as [batch, rotation], from the final ψ and Oψ, as no device can."""
        both, slopes = np.stack([states, observed]), []
        turns = zip(np.cos(angles.T[::-1] / 2), 1j * np.sin(angles.T[::-1] / 2), strict=True)
        for own, other, partner in reversed(self.steps):
            crossed = (other.conj()[:, None] * both)[:, partner]
            if own is None:
                slopes.append(np.sum(both[1].conj() * crossed[0], axis=0).imag)
                cosine, sine = next(turns)
                both = cosine * both + sine * crossed
            else:
                both = own.conj()[:, None] * both + crossed
        return np.array(slopes[::-1]).T
