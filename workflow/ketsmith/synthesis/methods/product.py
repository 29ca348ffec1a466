"""No CNOT at all: each qubit in the likeliest state of its own. On two, no product is closer."""

from collections.abc import Iterator

import numpy as np

from ketsmith.synthesis.cuts import likeliest_bases
from ketsmith.synthesis.operations import Operation, infidelity
from ketsmith.synthesis.problem import EXACT, Candidate, Problem


def circuits(problem: Problem[np.ndarray]) -> Iterator[Candidate]:
    if problem.wanted(0, 0 if problem.qubits == 1 else EXACT):
        bases, _ = likeliest_bases(problem.state)
        if problem.qubits == 2:  # if the weights are equal, the two bases need not belong together
            upper, _, lower = np.linalg.svd(problem.state.reshape(2, 2))
            bases = np.array([lower.T, upper])
        operations = [Operation((qubit,), basis) for qubit, basis in enumerate(bases)]
        yield Candidate(operations, infidelity(operations, problem.state))
