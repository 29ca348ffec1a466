"""Starting states for VQE that can be had without knowing the answer."""

from functools import reduce

import numpy as np
from qiskit.quantum_info import SparsePauliOp
from scipy.optimize import minimize

from ketsmith.applications.parameter_shift import checked_observable
from ketsmith.errors import KetsmithError

RESTARTS = 10


def singlets(qubits: int) -> np.ndarray:
    """(|01> − |10>)/√2 on qubits 0 and 1, 2 and 3, and so on."""
    if qubits % 2:
        raise KetsmithError(f"singlets need an even number of qubits, not {qubits}.")
    return reduce(np.kron, [np.array([0, 1, -1, 0]) / np.sqrt(2)] * (qubits // 2))


def mean_field(hamiltonian: SparsePauliOp, seed: int = 0) -> np.ndarray:
    """The product state of lowest energy, found from the qubits' Bloch vectors alone."""
    hamiltonian = checked_observable(hamiltonian)
    qubits, rng = hamiltonian.num_qubits, np.random.default_rng(seed)
    letters = hamiltonian.paulis.x + 2 * hamiltonian.paulis.z  # I, X, Z, Y
    weights = np.where(letters.any(axis=1), hamiltonian.coeffs.real, 0)
    weights /= np.abs(weights).max() or 1  # SciPy's tolerances are absolute

    def energy(angles: np.ndarray) -> float:
        polar, around = angles.reshape(2, qubits)
        x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
        means = np.array([np.ones(qubits), x, np.cos(polar), y])
        return weights @ means[letters, np.arange(qubits)].prod(axis=1)

    fits = [minimize(energy, rng.uniform(0, 2 * np.pi, 2 * qubits)) for _ in range(RESTARTS)]
    polar, around = min(fits, key=lambda fit: fit.fun).x.reshape(2, qubits)
    return reduce(
        np.kron, np.array([np.cos(polar / 2), np.exp(1j * around) * np.sin(polar / 2)]).T[::-1]
    )
