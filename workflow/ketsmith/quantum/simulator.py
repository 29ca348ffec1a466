"""A state-vector simulator that advances a batch of different circuits together.

Qubit 0 is the least significant bit, as in Qiskit.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from ketsmith.quantum.angles import radians
from ketsmith.quantum.gates import ARITY, Circuit, Gate
from ketsmith.quantum.vectors import qubit_count, zero_state

PAULI = {
    "x": np.array([[0, 1], [1, 0]], dtype=complex),
    "y": np.array([[0, -1j], [1j, 0]]),
    "z": np.array([[1, 0], [0, -1]], dtype=complex),
}
_FIXED = {
    **PAULI,
    "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, np.exp(0.25j * np.pi)]),
    "tdg": np.diag([1, np.exp(-0.25j * np.pi)]),
    "sx": np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2,
}


def _target_matrix(gate: Gate) -> np.ndarray:
    name = gate.name[ARITY[gate.name] - 1 :]  # one leading "c" for each control
    if gate.angle is None:
        return _FIXED[name]
    angle = radians(gate.angle)
    if name == "p":
        return np.diag([1, np.exp(1j * angle)])
    return np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * PAULI[name[1]]


class GateTable:
    """Gates in the form new[i] = own[i]·state[i] + other[i]·state[partner[i]].

    Every supported gate has at most two entries in a row. A last entry, -1, is the identity.
    """

    def __init__(self, gates: Sequence[Gate], qubits: int) -> None:
        index = np.arange(2**qubits)
        self.own = np.ones((len(gates) + 1, len(index)), dtype=complex)
        self.other = np.zeros_like(self.own)
        self.partner = np.tile(index, (len(gates) + 1, 1))
        for row, gate in enumerate(gates):
            *controls, target = gate.qubits
            bit = (index >> target) & 1
            if gate.name == "swap":
                active = bit != (index >> controls[0]) & 1
                self.own[row, active], self.other[row, active] = 0, 1
                self.partner[row] = index ^ (1 << target) ^ (1 << controls[0])
                continue
            mask = sum(1 << control for control in controls)
            active = index & mask == mask
            matrix = _target_matrix(gate)
            self.own[row, active] = matrix[bit, bit][active]
            self.other[row, active] = matrix[bit, 1 - bit][active]
            self.partner[row] = index ^ (1 << target)

    def apply(self, states: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Apply gate `choices[b]` to `states[b]`."""
        partners = np.take_along_axis(states, self.partner[choices], axis=1)
        return self.own[choices] * states + self.other[choices] * partners


def trajectories(circuits: Sequence[Circuit], start: np.ndarray) -> Iterator[np.ndarray]:
    """The states of all circuits at the start, and after each further gate."""
    rows: dict[Gate, int] = {}
    choices = np.full((len(circuits), max(map(len, circuits), default=0)), -1)
    for position, circuit in enumerate(circuits):
        choices[position, : len(circuit)] = [rows.setdefault(gate, len(rows)) for gate in circuit]
    table = GateTable(list(rows), qubit_count(start))
    states = np.tile(start.astype(complex), (len(circuits), 1))
    yield states
    for column in choices.T:
        yield (states := table.apply(states, column))


def simulate(circuits: Sequence[Circuit], qubits: int) -> np.ndarray:
    """The state that each circuit makes from |0...0>."""
    return deque(trajectories(circuits, zero_state(qubits)), maxlen=1)[0]
