"""The states that the kernel SVM encodes its features in."""

from itertools import combinations

import numpy as np
from qiskit import QuantumCircuit
from scipy.linalg import hadamard

from ketsmith.quantum.vectors import normalised


def havlicek_map(x: np.ndarray) -> QuantumCircuit:
    """Twice: H on every qubit, then exp(i·Σ x_j Z_j + i·Σ (π − x_j)(π − x_k) Z_j Z_k)."""
    circuit = QuantumCircuit(len(x))
    for _ in range(2):
        for qubit, value in enumerate(x):
            circuit.h(qubit)
            circuit.rz(-2 * value, qubit)
        for j, k in combinations(range(len(x)), 2):
            circuit.rzz(-2 * (np.pi - x[j]) * (np.pi - x[k]), j, k)
    return circuit


def havlicek_states(X: np.ndarray) -> np.ndarray:
    """The state of `havlicek_map` for each row: its gates but H make one diagonal matrix."""
    qubits = X.shape[1]
    signs = 1 - 2 * (np.arange(2**qubits) >> np.arange(qubits)[:, None] & 1)
    offsets = np.pi - X
    # The sum over pairs is half the square of the whole sum, up to a global phase.
    diagonal = np.exp(1j * (X @ signs + (offsets @ signs) ** 2 / 2))
    # H on every qubit is the Kronecker product of H on the upper half and on the lower.
    upper, lower = hadamard(2 ** (qubits // 2)), hadamard(2 ** (qubits - qubits // 2))
    mixed = upper @ diagonal.reshape(len(X), len(upper), len(lower)) @ lower
    return diagonal * mixed.reshape(len(X), -1) / 2**qubits


def amplitude_states(X: np.ndarray) -> np.ndarray:
    return normalised(np.pad(X, ((0, 0), (1, 0)), constant_values=1))
