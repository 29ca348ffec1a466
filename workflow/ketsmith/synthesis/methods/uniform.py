"""Uniform superpositions of the first M basis states, in at most 2n − 3 CNOTs.

The construction is Shukla and Vedula's (arXiv:2306.11747), with one CNOT for each controlled gate
(Kim et al., arXiv:2409.19496). A flag moves up the qubits, and is 1 where all bits from its own
upwards will equal M's. Under a flag of 1 a bit is M's too, and under a 0 it is free.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ketsmith.states.kinds import SparseState, Uniform, qubits_of
from ketsmith.synthesis.operations import HADAMARD, NOT, Operation, Operations
from ketsmith.synthesis.problem import NEAR, Amplitudes, Candidate, Problem
from ketsmith.synthesis.real_gates import angle_of, fork, ry
from ketsmith.synthesis.terms import unevenness

SEARCHED_UP_TO = 5  # qubits, on which a search can beat the closed form
ROUNDED_BITS = 40  # rounding M to more bits than these changes nothing that can be measured


def _superposition(terms: int, on_a_line: bool) -> Operations:
    """The flag stops at each one of M, or on a line at every qubit."""
    lowest = (terms & -terms).bit_length() - 1
    stops = [q for q in range(lowest, terms.bit_length()) if on_a_line or terms >> q & 1]
    operations = [Operation((qubit,), HADAMARD) for qubit in range(lowest)]
    for last, flag in pairwise(stops):
        if not terms >> last & 1:
            operations += [Operation((last, flag)), ry(np.pi / 4, last)]
            operations += [Operation((flag, last)), ry(np.pi / 4, last)]
            continue
        angle = angle_of(1 / (terms >> last))
        operations += [ry(angle, flag)] if last == lowest else fork(last, flag, angle, np.pi)
        operations += [ry(np.pi / 4, last), Operation((last,), NOT)]  # H if the flag is 0
        operations += [Operation((flag, last)), ry(-np.pi / 4, last)]
        for qubit in range(last + 1, flag):
            operations += fork(flag, qubit, np.pi / 2, 0)
    return operations


def _roundings(terms: int) -> list[int]:
    """M itself, and then its neighbours with fewer bits, which take fewer CNOTs."""
    units = [2**place for place in range(terms.bit_length())][-ROUNDED_BITS:]
    near = [rounded for unit in units for rounded in (terms - terms % unit, terms + -terms % unit)]
    return list(dict.fromkeys([terms, *near]))


def circuits(problem: Problem[Uniform]) -> Iterator[Candidate]:
    state = problem.state
    for terms in _roundings(state.terms):
        error = abs(terms - state.terms) / max(terms, state.terms)
        if terms == state.terms or problem.wanted(0, error):
            yield Candidate(_superposition(terms, on_a_line=False), error)
            if problem.edges is not None:
                yield Candidate(_superposition(terms, on_a_line=True), error)


def is_shortest(problem: Problem[Uniform]) -> bool:
    return problem.qubits > SEARCHED_UP_TO


def nearby(state: Amplitudes) -> tuple[Uniform, float] | None:
    if isinstance(state, SparseState):
        amplitudes, too_far = state.amplitudes, 2 * len(state.indices)
        # Most terms of a superposition that reached further would be missing.
        indices = np.array([i if i < too_far else np.inf for i in state.indices])
    else:
        amplitudes, indices = state, np.arange(len(state))
    order = np.argsort(indices, kind="stable")
    fidelities = np.abs(np.cumsum(amplitudes[order])) ** 2 / (indices[order] + 1)
    best = int(np.argmax(fidelities))
    if fidelities[best] < 1 - NEAR:
        return None
    last = int(indices[order[best]])
    error = unevenness(amplitudes, indices <= last, last + 1)
    return (Uniform(qubits_of(state), last + 1), error) if error <= NEAR else None
