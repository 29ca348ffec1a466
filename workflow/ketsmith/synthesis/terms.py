"""The terms of a sparse state: those that are worth keeping, and their table of bits."""

from collections.abc import Sequence

import numpy as np

from ketsmith.quantum.bit_sets import packed, unpacked
from ketsmith.quantum.vectors import normalised, qubit_count
from ketsmith.states.kinds import SparseState
from ketsmith.states.limits import MAX_TERMS
from ketsmith.synthesis.problem import Amplitudes

ZEROS = 1e-12  # the weight of a vector's terms that are taken for zeros

DUST = 1e-11  # terms that weigh less than this in all are taken for rounding errors

Columns = dict[int, int]  # for each qubit that varies: bit i is its value in term i
Cnot = tuple[int, int]  # control, target


def largest_terms(state: Amplitudes) -> tuple[SparseState, float]:
    """At most half of a vector's terms, and the weight of those left out."""
    if isinstance(state, SparseState):
        return state, 0.0
    weights = np.abs(state) ** 2
    order = np.argsort(weights, kind="stable")
    left_out = np.cumsum(weights[order])
    count = min(int(np.sum(left_out > ZEROS)), MAX_TERMS, len(state) // 2)
    kept = np.sort(order[-count:])
    terms = SparseState(qubit_count(state), tuple(kept.tolist()), normalised(state[kept]))
    return terms, float(left_out[-count - 1])


def columns_of(state: SparseState) -> Columns:
    columns = packed(unpacked(state.indices, state.qubits).T)
    every = 2 ** len(state.indices) - 1
    return {qubit: column for qubit, column in enumerate(columns) if 0 < column < every}


def cut_to(state: SparseState, kept: Sequence[int]) -> tuple[SparseState, float]:
    """The state of those terms alone, and its infidelity."""
    amplitudes = state.amplitudes[list(kept)].astype(complex)
    indices = tuple(state.indices[term] for term in kept)
    dropped = float(np.sum(np.abs(np.delete(state.amplitudes, list(kept))) ** 2))
    return SparseState(state.qubits, indices, amplitudes / np.linalg.norm(amplitudes)), dropped


def above_dust(state: SparseState, dust: float = DUST) -> list[int]:
    weights = np.abs(state.amplitudes) ** 2
    order = np.argsort(weights, kind="stable")
    return sorted(order[np.cumsum(weights[order]) >= dust].tolist())


def by_worth(state: SparseState, thrift: float, count: int) -> list[int]:
    """The first terms by weight, divided by 1 + `thrift` × the distance from those before."""
    bits = np.packbits(unpacked(state.indices, state.qubits), axis=1)
    worth, distances = np.abs(state.amplitudes) ** 2, np.full(len(bits), state.qubits)
    order = []
    for _ in range(min(count, len(bits))):
        order.append(term := int(np.argmax(worth / (1 + thrift * distances))))
        worth[term] = -1
        distances = np.minimum(distances, np.bitwise_count(bits ^ bits[term]).sum(1, dtype=int))
    return order


def unevenness(amplitudes: np.ndarray, inside: np.ndarray, terms: int) -> float:
    """The infidelity with an equal superposition of so many `terms`. `inside` marks those given.

    It comes from what is left over, because 1 − fidelity would round a small one away.
    """
    mean, missing = amplitudes[inside].sum() / terms, terms - np.count_nonzero(inside)
    return float(np.linalg.norm(amplitudes - mean * inside) ** 2 + missing * abs(mean) ** 2)
