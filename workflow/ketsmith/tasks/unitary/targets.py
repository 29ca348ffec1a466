"""Unitaries that have names, and Haar-random ones. Qubit 0 is the lowest bit of an index."""

import numpy as np

from ketsmith.quantum.gates import Gate
from ketsmith.quantum.vectors import haar_states
from ketsmith.tasks.unitary.goal import GOAL, as_vector

_H = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
_X, _SWAP = np.eye(2)[::-1], np.eye(4)[[0, 2, 1, 3]]


def _controlled(matrix: np.ndarray, controls: int) -> np.ndarray:
    """By the lowest qubits."""
    on = np.diag(np.arange(2**controls) == 2**controls - 1)
    return as_vector(np.kron(matrix, on) + np.kron(np.eye(len(matrix)), np.eye(len(on)) - on))


def _flips(qubits: int, *gates: tuple[int, ...]) -> np.ndarray:
    """CNOTs and Toffoli gates, each with its target last."""
    circuit = tuple(Gate("c" * (len(wires) - 1) + "x", wires) for wires in gates)
    return GOAL.outcomes([circuit], qubits)[0]


def named_unitaries(qubits: int) -> dict[str, np.ndarray]:
    """The adder and U1 are those of Synthetiq's benchmark (Paradis et al., 2024)."""
    named = {}
    if qubits == 2:
        named = {
            "CNOT": _controlled(_X, 1),
            "CZ": _controlled(np.diag([1, -1]), 1),
            "CH": _controlled(_H, 1),
            "CS": _controlled(np.diag([1, 1j]), 1),
            "SWAP": as_vector(_SWAP),
            "iSWAP": as_vector(_SWAP * [1, 1j, 1j, 1]),
        }
    elif qubits == 3:
        named = {
            "Toffoli": _controlled(_X, 2),
            "Fredkin": _controlled(_SWAP, 1),
            "Peres": _flips(3, (0, 1, 2), (0, 1)),
            "CCZ": _controlled(np.diag([1, -1]), 2),
            "CCH": _controlled(_H, 2),
        }
    elif qubits == 4:
        named = {
            "adder": _flips(4, (0, 1, 3), (0, 1), (1, 2, 3), (1, 2)),
            "U1": _flips(4, (2, 3, 1), (1, 2, 0)),
            "C3X": _controlled(_X, 3),
        }
    return named | {"QFT": as_vector(np.fft.ifft(np.eye(2**qubits), norm="ortho"))}


def haar_unitaries(count: int, qubits: int, rng: np.random.Generator) -> np.ndarray:
    """QR, with the phases that it chooses taken back (Mezzadri, 2007)."""
    size = 2**qubits
    turned, triangular = np.linalg.qr(haar_states(count, 2 * qubits, rng).reshape(-1, size, size))
    return as_vector(turned * np.sign(triangular.diagonal(axis1=1, axis2=2))[:, None])
