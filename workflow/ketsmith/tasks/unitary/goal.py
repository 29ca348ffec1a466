"""A unitary U on d amplitudes is the unit vector of its columns, divided by √d.

A circuit V makes its own such vector from the identity's, and the fidelity of the two is
|Tr U†V|²/d².
"""

import math

import numpy as np

from ketsmith.quantum.vectors import amplitudes_text, round_amplitudes
from ketsmith.tasks.goal import Goal


def as_vector(matrices: np.ndarray) -> np.ndarray:
    size = matrices.shape[-1]
    return matrices.mT.reshape(*matrices.shape[:-2], size**2) / math.sqrt(size) + 0j


def as_matrix(vectors: np.ndarray) -> np.ndarray:
    size = math.isqrt(vectors.shape[-1])
    return vectors.reshape(*vectors.shape[:-1], size, size).mT * math.sqrt(size)


def _identity(qubits: int) -> np.ndarray:
    return as_vector(np.eye(2**qubits))


def _rounded(vectors: np.ndarray) -> np.ndarray:
    return as_vector(round_amplitudes(as_matrix(vectors)))


def _text(vector: np.ndarray) -> str:
    return f"[{', '.join(map(amplitudes_text, as_matrix(vector)))}]"


GOAL = Goal("unitary", _identity, _text, "applies to {qubits} qubits the matrix {target}", _rounded)
