"""Factor a state, then give each entangled part the shortest circuit that any method finds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.states import qubit_count
from ketsmith.synthesis.constructions import constructions, for_two_qubits, routed
from ketsmith.synthesis.coupling import Edges, all_pairs, joined_up, within
from ketsmith.synthesis.cuts import across, entangled_groups, factor
from ketsmith.synthesis.multiplexors import by_multiplexors
from ketsmith.synthesis.operations import (
    Operation,
    Operations,
    applied,
    cnots,
    from_zero,
    infidelity,
    inverse,
    moved,
)
from ketsmith.synthesis.peeling import last_gates
from ketsmith.synthesis.search import Effort, Search

EXACT = 2e-11  # what "exact" may lose in all, well inside the promised 1e-10
UNENTANGLED = 1e-13
PEEL_FROM_QUBITS = 5  # below, the search is nearly exhaustive
NO_LIMIT = 10**9


class Solution(NamedTuple):
    operations: Operations
    methods: frozenset[str]

    @classmethod
    def by(cls, method: str, operations: Operations) -> "Solution":
        return cls(operations, frozenset([method]))


def shortest(candidates: list[Solution]) -> Solution:
    return min(candidates, key=lambda solution: cnots(solution.operations))


def parts_of(state: np.ndarray, edges: Edges) -> list[list[int]]:
    return joined_up(entangled_groups(state, UNENTANGLED), edges)


def _nearby_product(state: np.ndarray) -> Operations:
    """Each qubit in the likeliest state of its own. On two qubits, no product state is closer."""
    bases = (
        np.linalg.svd(across(state, [q]), full_matrices=False)[0] for q in range(qubit_count(state))
    )
    return [Operation((qubit,), from_zero(basis[:, 0])) for qubit, basis in enumerate(bases)]


def solve(
    state: np.ndarray, edges: Edges, error: float, effort: Effort, peeled: int = 0
) -> Solution:
    """`peeled` counts the gates that were undone to get here."""
    groups = parts_of(state, edges)
    share = -np.expm1(np.log1p(-error) / max(1, sum(len(group) > 1 for group in groups)))
    operations: Operations = []
    methods: frozenset[str] = frozenset()
    for group in groups:
        part = factor(state, group)
        if infidelity(alone := _nearby_product(part), part) <= share or len(group) == 1:
            operations += moved(alone, group)
        else:
            solution = _solve_entangled(part, within(edges, group), share, effort, peeled)
            operations, methods = (
                operations + moved(solution.operations, group),
                methods | solution.methods,
            )
    return Solution(operations, methods)


def _peel(
    state: np.ndarray, edges: Edges, error: float, effort: Effort, peeled: int
) -> list[Solution]:
    for gate, splits in last_gates(state, edges, effort.rng):
        if effort.expired() or (not splits and peeled > 4 * qubit_count(state)):
            break
        before = applied(inverse(gate), state)
        if not splits or len(parts_of(before, edges)) > 1:
            rest = solve(before, edges, error, effort, peeled + 1)
            return [Solution(rest.operations + gate, rest.methods | {"peeling"})]
    return []


def _construct(state: np.ndarray, edges: Edges, error: float, effort: Effort) -> list[Solution]:
    def coefficients(values: np.ndarray) -> Operations:
        quick = replace(effort, most_qubits=4)
        return solve(values, all_pairs(qubit_count(values)), EXACT / 4, quick).operations

    effort.report(f"{qubit_count(state)} qubits: building without search")
    built = sorted(constructions(state, edges, error / 2, coefficients), key=lambda b: cnots(b[1]))
    right = (Solution.by(*entry) for entry in built if infidelity(entry[1], state) <= error)
    return [
        next(right, None)
        or Solution.by("multiplexors", routed(by_multiplexors(state), qubit_count(state), edges))
    ]


def _solve_entangled(
    state: np.ndarray, edges: Edges, error: float, effort: Effort, peeled: int
) -> Solution:
    qubits = qubit_count(state)
    if qubits == 2 and error < 0.5:  # from a half on, even a Bell state needs no CNOT
        return Solution.by("schmidt", for_two_qubits(state))
    found = _peel(state, edges, error, effort, peeled) if qubits >= PEEL_FROM_QUBITS else []
    if found and (peeled or (error <= EXACT and cnots(found[0].operations) < qubits)):
        return found[0]
    # Small states are searched first: that nearly always beats a construction, and saves making it.
    if qubits >= PEEL_FROM_QUBITS:
        found += _construct(state, edges, error, effort)
    if qubits <= effort.most_qubits:
        limit = cnots(shortest(found).operations) if found else NO_LIMIT
        search = Search(state, edges, error, min(limit, 2 ** (qubits + 1)), effort)
        search.count_upwards()
        search.count_downwards()
        if search.best:
            found.append(Solution.by("search", search.best.operations()))
    return shortest(found or _construct(state, edges, error, effort))
