"""States as the expectations of Pauli operators, which know no global phase.

A Pauli string's index has one base-4 digit for each qubit, qubit 0 lowest: I, X, Y, Z.
"""

import numpy as np

from ketsmith.quantum.simulator import PAULI
from ketsmith.quantum.vectors import qubit_count

LETTERS = np.array([np.eye(2), PAULI["x"], PAULI["y"], PAULI["z"]])


def pauli_expectations(states: np.ndarray) -> np.ndarray:
    """[state, string], for all 4^n strings."""
    found = (states.conj()[:, :, None] * states[:, None])[:, None]
    for _ in range(qubit_count(states)):
        half = found.shape[-1] // 2
        blocks = found.reshape(len(states), -1, 2, half, 2, half)
        found = np.einsum("pab,skaibj->skpij", LETTERS, blocks)
    return found.reshape(len(states), -1).real


def correlations(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bloch vectors [qubit, axis], and covariances ⟨AB⟩ − ⟨A⟩⟨B⟩ [qubit, qubit, axis, axis]."""
    qubits = qubit_count(state)
    turned = (LETTERS[1:, None] @ state.reshape(-1, 2, 2**qubit) for qubit in range(qubits))
    images = np.vstack([image.reshape(3, -1) for image in turned])
    bloch = (images @ state.conj()).real
    covariances = (images.conj() @ images.T).real - np.outer(bloch, bloch)
    return bloch.reshape(qubits, 3), covariances.reshape(qubits, 3, qubits, 3).swapaxes(1, 2)


def angles_of(vectors: np.ndarray) -> np.ndarray:
    """[vector, 2]: those of the RY and then the RZ that turn Z along each vector."""
    x, y, z = vectors.T
    return np.stack([np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)], axis=-1)


def turned_axes(angles: np.ndarray) -> np.ndarray:
    """[..., axis, part]: where RY and then RZ by these two angles take X, Y and Z."""
    (cos_y, cos_z), (sin_y, sin_z) = np.cos(angles.T), np.sin(angles.T)
    x, z = [cos_y * cos_z, cos_y * sin_z, -sin_y], [sin_y * cos_z, sin_y * sin_z, cos_y]
    return np.moveaxis(np.array([x, [-sin_z, cos_z, 0 * cos_z], z]), (0, 1), (-2, -1))
