"""A circuit as its CNOTs, with one matrix in each gap along each wire."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ketsmith.synthesis.operations import HADAMARD, Operation, Operations, controlled_z

_IDENTITY = np.eye(2, dtype=complex)
# A CNOT is a CZ between Hadamards on its target. Indexed by "is the target".
FRAMES = np.array([_IDENTITY.real, HADAMARD])


class Slots(NamedTuple):
    """Slot q opens wire q. Then come the two slots after each CNOT, the control's first."""

    matrices: np.ndarray  # [slot, 2, 2]
    pairs: np.ndarray  # [CNOT, 2]

    @property
    def qubits(self) -> int:
        return len(self.matrices) - self.pairs.size

    @property
    def wires(self) -> np.ndarray:
        return np.concatenate([np.arange(self.qubits), self.pairs.ravel()])

    @property
    def on_zero(self) -> np.ndarray:
        return np.arange(len(self.matrices)) < self.qubits

    @property
    def before(self) -> np.ndarray:
        """[CNOT, 2]: the slots that it follows."""
        along_wires = np.argsort(self.wires, kind="stable")
        places = np.argsort(along_wires)[self.qubits :]
        return along_wires[places - 1].reshape(-1, 2)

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

    def with_cnots(self, turned: np.ndarray) -> Operations:
        pairs = np.where(turned[:, None], self.pairs[:, ::-1], self.pairs)
        return self._joined_by([Operation(tuple(pair))] for pair in pairs.tolist())

    def with_czs(self) -> Operations:
        """For matrices that lie between CZs."""
        return self._joined_by(controlled_z(*pair) for pair in self.pairs.tolist())

    def _joined_by(self, joins: Iterable[Operations]) -> Operations:
        gates = [
            Operation((q,), m) for q, m in zip(self.wires.tolist(), self.matrices, strict=True)
        ]
        operations = gates[: self.qubits]
        for join, slot in zip(joins, range(self.qubits, len(gates), 2), strict=True):
            operations += join + gates[slot : slot + 2]
        return operations


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """On long stacks of 2×2 matrices, this is several times as fast as `@`."""
    return left[..., :1] * right[..., :1, :] + left[..., 1:] * right[..., 1:, :]


def as_slots(operations: Operations, qubits: int) -> Slots:
    """Neighbouring one-qubit matrices become one."""
    matrices, latest, pairs = [_IDENTITY] * qubits, list(range(qubits)), []
    for wires, matrix in operations:
        if matrix is None:
            pairs.append(wires)
            latest[wires[0]], latest[wires[1]] = len(matrices), len(matrices) + 1
            matrices += (_IDENTITY, _IDENTITY)
        else:
            slot = latest[wires[0]]
            matrices[slot] = matrix if matrices[slot] is _IDENTITY else matrix.dot(matrices[slot])
    return Slots(np.array(matrices, dtype=complex), np.array(pairs, dtype=int).reshape(-1, 2))
