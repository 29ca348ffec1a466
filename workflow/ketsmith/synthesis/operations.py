"""Circuits as plain lists of one-qubit matrices and CNOTs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.vectors import qubit_count

HADAMARD = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
NOT = np.array([[0.0, 1.0], [1.0, 0.0]])
CZ_DIAGONAL = np.array([1, 1, 1, -1])
IDLE_WITHIN = 1e-13


class Operation(NamedTuple):
    qubits: tuple[int, ...]
    matrix: np.ndarray | None = None  # None for a CNOT, whose control comes first


Operations = list[Operation]


def cnots(operations: Operations) -> int:
    return sum(operation.matrix is None for operation in operations)


def cnot_pairs(operations: Operations) -> list[tuple[int, int]]:
    return [(wires[0], wires[1]) for wires, matrix in operations if matrix is None]


def depth(pairs: Iterable[Sequence[int]]) -> int:
    """The layers of two-qubit gates, if those on disjoint pairs run together."""
    layers: dict[int, int] = {}
    for one, other in pairs:
        layers[one] = layers[other] = 1 + max(layers.get(one, 0), layers.get(other, 0))
    return max(layers.values(), default=0)


def cnot_depth(operations: Operations) -> int:
    return depth(cnot_pairs(operations))


def without_idle_cnots(operations: Operations, qubits: int) -> Operations:
    """A CNOT does nothing while its control is still |0>, or its target still |+>."""
    alone = dict.fromkeys(range(qubits), np.array([1.0, 0.0]))  # until their first CNOT
    kept = []
    for operation in operations:
        first, last = operation.qubits[0], operation.qubits[-1]
        if operation.matrix is not None:
            if first in alone:
                alone[first] = operation.matrix @ alone[first]
        elif (first in alone and abs(alone[first][1]) < IDLE_WITHIN) or (
            last in alone and abs(np.subtract(*alone[last])) < IDLE_WITHIN
        ):
            continue
        else:
            alone.pop(first, None)
            alone.pop(last, None)
        kept.append(operation)
    return kept


def controlled_z(one: int, other: int) -> Operations:
    return [Operation((other,), HADAMARD), Operation((one, other)), Operation((other,), HADAMARD)]


def from_zero(state: np.ndarray) -> np.ndarray:
    """A unitary whose first column is the given one-qubit state."""
    zero, one = state / np.linalg.norm(state)
    return np.array([[zero, -np.conj(one)], [one, np.conj(zero)]])


def kron(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of stacks of 2×2 matrices."""
    both = one[..., :, None, :, None] * other[..., None, :, None, :]
    return both.reshape(*both.shape[:-4], 4, 4)


def moved(operations: Iterable[Operation], wires: Sequence[int]) -> Operations:
    return [Operation(tuple(wires[q] for q in qubits), matrix) for qubits, matrix in operations]


def inverse(operations: Operations) -> Operations:
    return [Operation(q, None if m is None else m.conj().T) for q, m in reversed(operations)]


def applied(operations: Operations, state: np.ndarray) -> np.ndarray:
    state = state.astype(complex)
    for qubits, matrix in operations:
        below = 2 ** min(qubits)
        if matrix is None:
            parts = state.reshape(-1, 2, 2 ** (abs(qubits[0] - qubits[1]) - 1), 2, below)
            parts = parts if qubits[0] > qubits[1] else parts.swapaxes(1, 3)
            parts[:, 1] = parts[:, 1, :, ::-1]
        elif below < 16 and len(state) > 256:  # NumPy is slow at many tiny products
            state = (state.reshape(-1, 2 * below) @ np.kron(matrix.T, np.eye(below))).ravel()
        else:
            state = (matrix @ state.reshape(-1, 2, below)).ravel()
    return state


def made_by(operations: Operations, qubits: int) -> np.ndarray:
    return applied(operations, np.eye(1, 2**qubits)[0])


def infidelity(operations: Operations, target: np.ndarray) -> float:
    reached = made_by(operations, qubit_count(target))
    return float(np.linalg.norm(reached - target * np.vdot(target, reached)) ** 2)
