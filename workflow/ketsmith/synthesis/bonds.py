"""A state as a matrix product: qubit by qubit, from the lowest, each is folded into a bond."""

from typing import NamedTuple

import numpy as np

from ketsmith.quantum.vectors import qubit_count


class Bonds(NamedTuple):
    folds: list[np.ndarray]  # for each qubit an isometry [its value × the bond before, bond after]
    error: float  # the infidelity of the state that they describe

    @property
    def sizes(self) -> list[int]:
        return [fold.shape[1] for fold in self.folds]


def bonds_of(state: np.ndarray, error: float, largest: int) -> Bonds:
    """Bonds that lose at most `error` in all, unless one would have to exceed `largest`."""
    qubits, rest, folds = qubit_count(state), state.reshape(-1, 1), []
    for _ in range(qubits):
        rest = rest.reshape(len(rest) // 2, -1)
        weights, axes = np.linalg.eigh(rest.conj().T @ rest)
        needed = int(np.sum(np.cumsum(weights) > error / qubits))
        folds.append(
            np.ascontiguousarray(axes[:, ::-1][:, : np.clip(needed, 1, min(largest, len(rest)))])
        )
        rest = rest @ folds[-1]
    return Bonds(folds, max(0.0, 1 - float(np.linalg.norm(rest)) ** 2))
