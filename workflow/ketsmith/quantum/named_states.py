"""States that have names."""

import numpy as np

from ketsmith.quantum.vectors import normalised


def _bits(qubits: int) -> np.ndarray:
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits)) & 1


def ghz(qubits: int) -> np.ndarray:
    return normalised((np.ptp(_bits(qubits), axis=1) == 0).astype(complex))


def dicke(qubits: int, ones: int) -> np.ndarray:
    """The equal superposition of all basis states with that many ones. W has a single one."""
    return normalised((_bits(qubits).sum(axis=1) == ones).astype(complex))


def cluster(qubits: int) -> np.ndarray:
    """The graph state of a line."""
    bits = _bits(qubits)
    return normalised((-1.0) ** (bits[:, 1:] & bits[:, :-1]).sum(axis=1) + 0j)


def named_states(qubits: int) -> dict[str, np.ndarray]:
    if qubits == 1:
        return {}
    if qubits == 2:
        signs = np.array([1, 1, -1, -1])
        states = {"Bell Φ+": ghz(2), "Bell Φ-": ghz(2) * signs}
        states |= {"Bell Ψ+": dicke(2, 1), "Bell Ψ-": dicke(2, 1) * signs}
    else:
        states = {"GHZ": ghz(qubits), "W": dicke(qubits, 1)}
        states |= {f"Dicke {ones}": dicke(qubits, ones) for ones in range(2, qubits)}
    return states | {"cluster": cluster(qubits)}
