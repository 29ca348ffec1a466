"""How states relate to each other, and to product states."""

from collections.abc import Callable

import numpy as np

from ketsmith.quantum.vectors import fidelity, haar_states, normalised, qubit_count

SAME_STATE = 1 - 1e-6  # above this fidelity, two states are one up to global phase
OVERLAPS_AT_ONCE = 2**22
PROBES = 8


def nearest(states: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each state, the index of the closest candidate and the fidelity with it."""
    parts = np.array_split(states, 1 + len(states) * len(candidates) // OVERLAPS_AT_ONCE)
    index = np.concatenate([np.abs(part.conj() @ candidates.T).argmax(axis=1) for part in parts])
    return index, np.abs(np.sum(states.conj() * candidates[index], axis=1)) ** 2


def among(candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Tells whether each state is one of the candidates up to phase, without trying every pair.

    The sizes of a state's overlaps with a few probes ignore its phase. Between two states of
    fidelity F, none differs by more than sqrt(2 − 2F), so a k-d tree of them misses no match.
    """
    from scipy.spatial import KDTree  # most jobs never need it, and it is slow to import

    probes = haar_states(PROBES, qubit_count(candidates), np.random.default_rng(0)).T
    tree, reach = KDTree(np.abs(candidates @ probes)), np.sqrt(2 - 2 * SAME_STATE)

    def are_candidates(states: np.ndarray) -> np.ndarray:
        gap, index = tree.query(np.abs(states @ probes), p=np.inf, distance_upper_bound=reach)
        found = np.isfinite(gap)
        near = np.flatnonzero(found)
        unsure = near[fidelity(states[near], candidates[index[near]]) <= SAME_STATE]
        if len(unsure):
            found[unsure] = nearest(states[unsure], candidates)[1] > SAME_STATE
        return found

    return are_candidates


def are_among(states: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return among(candidates)(states)


def split_off(states: np.ndarray, qubit: int) -> np.ndarray:
    """States as matrices [the qubit's value, the values of the others]."""
    tensor = states.reshape(*states.shape[:-1], -1, 2, 2**qubit)
    return np.swapaxes(tensor, -2, -3).reshape(*states.shape[:-1], 2, -1)


def entanglement(states: np.ndarray) -> np.ndarray:
    """Meyer and Wallach's measure: 0 for product states, 1 if every qubit is maximally mixed."""
    matrices = np.stack([split_off(states, qubit) for qubit in range(qubit_count(states))])
    reduced = matrices @ matrices.conj().swapaxes(-1, -2)
    return np.maximum(2 * (1 - np.sum(np.abs(reduced) ** 2, axis=(-1, -2)).mean(axis=0)), 0)


def best_product(
    state: np.ndarray, rng: np.random.Generator, starts: int = 32, sweeps: int = 60
) -> np.ndarray:
    """The one-qubit states [qubit, 2] whose product is closest, by alternating maximisation."""
    qubits = qubit_count(state)
    factors = [haar_states(starts, 1, rng) for _ in range(qubits)]
    for _ in range(sweeps):
        for qubit in range(qubits):
            others = np.ones((starts, 1))
            for factor in factors[:qubit] + factors[qubit + 1 :]:
                others = (factor[:, :, None] * others[:, None]).reshape(starts, -1)
            overlaps = others.conj() @ split_off(state, qubit).T
            factors[qubit] = normalised(overlaps)
    return np.array(factors)[:, np.argmax(np.linalg.norm(overlaps, axis=1))]
