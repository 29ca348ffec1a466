"""The Dicke state or uniform superposition that given amplitudes are nearest to."""

from math import comb

import numpy as np

from ketsmith.quantum.state_kinds import Dicke, SparseState, Uniform, qubits_of

NEAR = 0.1  # in infidelity
Member = tuple[Dicke | Uniform, np.ndarray]  # with a mask of the amplitudes that are its terms


def _dicke(qubits: int, ones: np.ndarray, amplitudes: np.ndarray) -> list[Member]:
    """A near one holds most of the probability."""
    probabilities = np.bincount(ones, np.abs(amplitudes) ** 2)
    likeliest = int(np.argmax(probabilities))
    if probabilities[likeliest] < 1 - NEAR or comb(qubits, likeliest) > 2 * len(amplitudes):
        return []
    return [(Dicke(qubits, likeliest), ones == likeliest)]


def _uniform(qubits: int, indices: np.ndarray, amplitudes: np.ndarray) -> list[Member]:
    order = np.argsort(indices, kind="stable")
    fidelities = np.abs(np.cumsum(amplitudes[order])) ** 2 / (indices[order] + 1)
    best = int(np.argmax(fidelities))
    if fidelities[best] < 1 - NEAR:
        return []
    last = int(indices[order[best]])
    return [(Uniform(qubits, last + 1), indices <= last)]


def _infidelity(member: Member, amplitudes: np.ndarray) -> float:
    """From what is left over, because 1 − fidelity would round a small one away."""
    family, inside = member
    mean = amplitudes[inside].sum() / family.terms
    missing = family.terms - np.count_nonzero(inside)
    return float(np.linalg.norm(amplitudes - mean * inside) ** 2 + missing * abs(mean) ** 2)


def nearby_family(state: np.ndarray | SparseState) -> tuple[Dicke | Uniform, float] | None:
    """The nearest member at any global phase, and its infidelity, if that is at most `NEAR`."""
    if isinstance(state, SparseState):
        amplitudes, too_far = state.amplitudes, 2 * len(state.indices)
        # Most terms of a superposition that reached further would be missing.
        indices = np.array([i if i < too_far else np.inf for i in state.indices])
        ones = np.array([index.bit_count() for index in state.indices])
    else:
        amplitudes, indices = state, np.arange(len(state))
        ones = np.bitwise_count(indices)
    qubits = qubits_of(state)
    members = _dicke(qubits, ones, amplitudes) + _uniform(qubits, indices, amplitudes)
    found = [(member[0], _infidelity(member, amplitudes)) for member in members]
    return min((pair for pair in found if pair[1] <= NEAR), key=lambda pair: pair[1], default=None)
