"""Prepare the Schmidt coefficients, copy them across, and turn each half's basis.

After Plesch and Brukner, Physical Review A 83, 032302 (2011). Keeping only the largest 2, 4, 8, ...
coefficients gives approximations, as in Araujo, Blank, Araújo and da Silva's low-rank preparation.
"""

from collections.abc import Iterator

import numpy as np

from ketsmith.quantum.vectors import normalised, qubit_count
from ketsmith.synthesis.isometries import isometry, seconds_for
from ketsmith.synthesis.operations import Operation, Operations, from_zero, moved
from ketsmith.synthesis.problem import ANY_STATE_UP_TO, EXACT, Candidate, Problem, in_all
from ketsmith.synthesis.shortlist import shortest_exact

FROM_QUBITS = 5  # on 3 and 4, the search is nearly exhaustive
ROUNDING = EXACT / 50  # what each of its three parts may lose


def _for_two_qubits(state: np.ndarray) -> Operations:
    """No entangled state can do without this one CNOT."""
    upper, values, lower = np.linalg.svd(state.reshape(2, 2))
    return [
        Operation((0,), from_zero(values + 0j)),
        Operation((0, 1)),
        Operation((0,), lower.T),
        Operation((1,), upper),
    ]


def _truncations(state: np.ndarray, problem: Problem) -> Iterator[Candidate]:
    low = problem.qubits // 2
    upper, values, lower = np.linalg.svd(state.reshape(-1, 2**low), full_matrices=False)
    for kept in (2**k for k in range(low + 1)):
        lost, weights = float(np.sum(values[kept:] ** 2)), normalised(values[:kept])
        # Columns take about a CNOT for each entry, and a whole unitary half that.
        if problem.wanted(kept * (len(upper) + 2**low) * 3 // 8, lost):
            if problem.expired(seconds_for(len(upper), kept) + seconds_for(2**low, kept)):
                return
            first = isometry(lower[:kept].T, weights, ROUNDING)
            second = isometry(upper[:, :kept], weights, ROUNDING)
            if first is not None and second is not None:
                start = Candidate([], 0.0)
                if kept > 1:
                    start = shortest_exact(Problem(weights + 0j, solve=problem.solve, effort=0))
                copies = [Operation((q, low + q)) for q in range(qubit_count(weights))]
                rest = copies + first + moved(second, range(low, problem.qubits))
                error = in_all(lost, start.error + 2 * ROUNDING)
                yield Candidate(start.operations + rest, error)
        if lost < ROUNDING:
            return


def circuits(problem: Problem[np.ndarray]) -> Iterator[Candidate]:
    if problem.qubits == 2:
        yield Candidate(_for_two_qubits(problem.state), 0.0)
    elif FROM_QUBITS <= problem.qubits <= ANY_STATE_UP_TO:
        yield from _truncations(problem.state, problem)
