"""Expressibility: how far a distribution of fidelities lies from that of Haar-random states.

After Sim, Johnson and Aspuru-Guzik, Advanced Quantum Technologies 2, 1900070 (2019).
"""

import numpy as np


def histogram(fidelities: np.ndarray, bins: int) -> np.ndarray:
    # Discrete gate sets land exactly on bin edges, where float noise must not choose the bin.
    index = np.floor(np.round(fidelities * bins, 9)).astype(int)
    return np.bincount(np.minimum(index, bins - 1), minlength=bins)


def haar_log_masses(qubits: int, bins: int) -> np.ndarray:
    """The log of each bin's exact mass, from P(F > f) = (1 - f)^(2^n - 1)."""
    above = np.arange(bins, 0, -1) / bins
    power = 2**qubits - 1
    return power * np.log(above) + np.log1p(-((np.append(above[1:], 0) / above) ** power))


def divergence(counts: np.ndarray, qubits: int) -> float:
    """D_KL(histogram ‖ Haar) in nats. Lower is more expressive."""
    seen = counts > 0
    shares = counts[seen] / counts.sum()
    return float(shares @ (np.log(shares) - haar_log_masses(qubits, len(counts))[seen]))
