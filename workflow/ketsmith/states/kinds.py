"""The ways to hold a state. All but the vector stay small on many qubits. All are normalised."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from ketsmith.quantum.vectors import normalised, qubit_count


@dataclass(frozen=True, eq=False)
class SparseState:
    """Only the terms that are not zero. Bit q of an index is qubit q."""

    qubits: int
    indices: tuple[int, ...]  # distinct
    amplitudes: np.ndarray


@dataclass(frozen=True, eq=False)
class Stabilisers:
    """The state that n independent, commuting Pauli strings leave unchanged.

    They do not fix a global phase, so the first amplitude that is not zero is taken as positive.
    """

    x: np.ndarray  # [string, qubit] of bool; x and z together mean Y
    z: np.ndarray
    negative: np.ndarray  # [string] of bool

    @property
    def qubits(self) -> int:
        return len(self.x)


@dataclass(frozen=True)
class Dicke:
    """The equal superposition of all basis states with that many ones. W has a single one."""

    qubits: int
    ones: int

    @property
    def terms(self) -> int:
        return comb(self.qubits, self.ones)


@dataclass(frozen=True)
class Uniform:
    """The equal superposition of the basis states 0 to `terms` − 1."""

    qubits: int
    terms: int


State = np.ndarray | SparseState | Stabilisers | Dicke | Uniform


def qubits_of(state: State) -> int:
    return qubit_count(state) if isinstance(state, np.ndarray) else state.qubits


def _stabilised(state: Stabilisers) -> np.ndarray:
    """Projecting any vector on each string's +1 space leaves the state."""
    index, bits = np.arange(2**state.qubits), 1 << np.arange(state.qubits)
    vector = np.random.default_rng(0).standard_normal(2 * len(index)).view(complex)
    for x, z, negative in zip(state.x, state.z, state.negative, strict=True):
        signs = (-1.0) ** (np.bitwise_count(index & (z @ bits)) % 2)
        phase = 1j ** (int(np.sum(x & z)) + 2 * int(negative))
        vector = vector + phase * (signs * vector)[index ^ (x @ bits)]
    first = vector[np.argmax(np.abs(vector) > np.abs(vector).max() / 2)]
    return normalised(np.round(vector / first) + 0j)


def as_sparse(state: State) -> SparseState:
    """The caller sees to it that the terms are few enough."""
    if isinstance(state, SparseState):
        return state
    if isinstance(state, Dicke | Uniform):
        if isinstance(state, Dicke):
            chosen = combinations(range(state.qubits), state.ones)
            indices = sorted(sum(1 << qubit for qubit in ones) for ones in chosen)
        else:
            indices = list(range(state.terms))
        return SparseState(state.qubits, tuple(indices), normalised(np.ones(len(indices), complex)))
    vector = as_dense(state)
    kept = np.flatnonzero(vector)
    return SparseState(qubit_count(vector), tuple(kept.tolist()), vector[kept])


def as_dense(state: State) -> np.ndarray:
    """The caller sees to it that the qubits are few enough."""
    if isinstance(state, np.ndarray):
        return state
    if isinstance(state, Stabilisers):
        return _stabilised(state)
    terms, vector = as_sparse(state), np.zeros(2**state.qubits, dtype=complex)
    vector[list(terms.indices)] = terms.amplitudes
    return vector
