"""Apply gates that take a sparse state towards |0...0>, and keep track of its terms."""

from collections.abc import Iterable, Sequence

import numpy as np

from ketsmith.quantum.bit_sets import unpacked
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.operations import NOT, Operation, Operations, inverse
from ketsmith.synthesis.sparse.terms import Cnot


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
