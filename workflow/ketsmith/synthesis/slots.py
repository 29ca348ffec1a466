"""A circuit as its CNOTs, with one matrix in each gap along each wire."""

from typing import NamedTuple

import numpy as np

from ketsmith.synthesis.operations import HADAMARD, Operation, Operations

_IDENTITY = np.eye(2, dtype=complex)
# A CNOT is a CZ between Hadamards on its target. Indexed by "is the target".
FRAMES = np.array([_IDENTITY.real, HADAMARD])


class Slots(NamedTuple):
    """Slot q opens wire q. Then come the two slots after each CNOT, the control's first."""

    matrices: np.ndarray  # [slot, 2, 2]
    pairs: np.ndarray  # [CNOT, 2]
    before: np.ndarray  # [CNOT, 2]: the slots that it follows

    @property
    def qubits(self) -> int:
        return len(self.matrices) - self.pairs.size

    @property
    def wires(self) -> np.ndarray:
        return np.concatenate([np.arange(self.qubits), self.pairs.ravel()])

    @property
    def on_zero(self) -> np.ndarray:
        return np.arange(len(self.matrices)) < self.qubits

    def targets(self, turned: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Whether each slot follows a target, and whether one follows it, as 0 or 1.

        `turned[..., CNOT]` exchanges control and target.
        """
        turned = np.zeros(len(self.pairs), dtype=int) if turned is None else turned
        ends = (turned[..., None] ^ np.arange(2)).reshape(*turned.shape[:-1], self.pairs.size)
        entering, leaving = np.zeros((2, *turned.shape[:-1], len(self.matrices)), dtype=int)
        entering[..., self.qubits :] = leaving[..., self.before.ravel()] = ends
        return entering, leaving

    def reframed(self, matrices: np.ndarray, turned: np.ndarray | None = None) -> np.ndarray:
        """From matrices between CNOTs to those between CZs, and back again."""
        entering, leaving = self.targets(turned)
        return product(product(FRAMES[leaving], matrices), FRAMES[entering])

    def operations(self, turned: np.ndarray) -> Operations:
        operations = [Operation((qubit,), self.matrices[qubit]) for qubit in range(self.qubits)]
        after = self.matrices[self.qubits :].reshape(-1, 2, 2, 2)
        for pair, matrices, turn in zip(self.pairs.tolist(), after, turned, strict=True):
            operations.append(Operation(tuple(pair[::-1] if turn else pair)))
            operations += [Operation((q,), m) for q, m in zip(pair, matrices, strict=True)]
        return operations


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """On long stacks of 2×2 matrices, this is several times as fast as `@`."""
    return left[..., :1] * right[..., :1, :] + left[..., 1:] * right[..., 1:, :]


def as_slots(operations: Operations, qubits: int) -> Slots:
    matrices, latest = [_IDENTITY] * qubits, list(range(qubits))
    ends: list[int] = []
    for wires, matrix in operations:
        slot = latest[wires[0]]
        if matrix is not None:
            matrices[slot] = matrix if matrices[slot] is _IDENTITY else matrix.dot(matrices[slot])
            continue
        control, target = wires
        ends += (control, target, slot, latest[target])
        latest[control], latest[target] = len(matrices), len(matrices) + 1
        matrices += (_IDENTITY, _IDENTITY)
    table = np.array(ends, dtype=int).reshape(-1, 4)
    return Slots(np.array(matrices, dtype=complex), table[:, :2], table[:, 2:])
