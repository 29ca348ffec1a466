"""Show a state to every method, in each form that one of them can use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.state_kinds import (
    Dicke,
    SparseState,
    Stabilisers,
    State,
    Uniform,
    as_dense,
    as_sparse,
)
from ketsmith.quantum.state_limits import MAX_TERMS
from ketsmith.synthesis.coupling import joined_up, within
from ketsmith.synthesis.factors import entangled_groups, factor, factors, linked_groups, links
from ketsmith.synthesis.families import nearby_family
from ketsmith.synthesis.methods import (
    chain,
    compression,
    dicke,
    growth,
    merging,
    multiplexors,
    peeling,
    product,
    qiskits,
    schmidt,
    search,
    stabiliser,
    uniform,
    walsh,
)
from ketsmith.synthesis.operations import cnots, moved, without_idle_cnots
from ketsmith.synthesis.problem import (
    ANY_STATE_UP_TO,
    EXACT,
    Candidate,
    Method,
    Problem,
    after_projection,
    in_all,
    inexactly,
)
from ketsmith.synthesis.shortlist import Shortlist
from ketsmith.synthesis.stabiliser_states import nearby_stabilisers
from ketsmith.synthesis.terms import largest_terms
from ketsmith.synthesis.transpiling import routed

PRUNING = SimpleNamespace(circuits=growth.pruned_circuits)
# The quick ones come first: they let the slow ones stop early, and are done when time runs out.
FOR_FEW_QUBITS = (product, schmidt, search, qiskits, multiplexors)
ON_TERMS = (merging, compression)
CONSTRUCTIONS = (walsh, schmidt, chain, multiplexors)
FOR_FEW_TERMS = (product, *ON_TERMS, growth, *CONSTRUCTIONS, PRUNING, search, qiskits)
FOR_THE_REST = (product, growth, peeling, *CONSTRUCTIONS, PRUNING, *ON_TERMS, search, qiskits)
FEW_QUBITS = 4
SPARSE_FROM = 6  # amplitudes for each term
# Up to these qubits a search can beat a family's closed form, or a Dicke state's on a coupling.
FAMILIES_SEARCHED_UP_TO, COUPLED_SEARCHED_UP_TO = 5, 8
# A code's shallowest circuit is often among its shortest, and of two equals the first is kept.
SHALLOW_FIRST = range(5, 33)  # qubits
NOTHING_YET = 10**9  # CNOTs, which are wanted only while no circuit at all will do


class Part(NamedTuple):
    qubits: list[int]
    state: np.ndarray | SparseState


def parts_of(state: np.ndarray | SparseState, problem: Problem) -> tuple[list[Part], float]:
    """Each can be prepared within its own qubits. Also the weight that the split loses."""
    if isinstance(state, np.ndarray):
        groups, lost = entangled_groups(state)
        groups = groups if problem.edges is None else joined_up(groups, problem.edges)
        return [Part(group, factor(state, group)) for group in groups], lost
    parts = [Part(*found) for found in factors(state)]
    groups = [part.qubits for part in parts]
    if problem.edges is not None and len(joined_up(groups, problem.edges)) < len(groups):
        return [Part(list(range(problem.qubits)), state)], 0.0
    return parts, 0.0


def _beside(earlier: list[Candidate], candidate: Candidate, part: Part) -> Iterator[Candidate]:
    operations = moved(candidate.operations, part.qubits)
    for other in earlier:
        error = after_projection(other.error, candidate.error)
        yield Candidate(other.operations + operations, error, f"{other.method}+{candidate.method}")


def combined(problem: Problem, parts: list[Part], lost: float) -> Iterator[Candidate]:
    """The parts are solved apart, and then share the allowed error at its best."""
    large = max(1, sum(len(part.qubits) > 4 for part in parts))
    negligible = EXACT / 4 / max(1, sum(len(part.qubits) > 1 for part in parts))

    def own(part: Part) -> Problem:
        edges = None if problem.edges is None else within(problem.edges, part.qubits)
        return replace(problem, state=part.state, edges=edges, effort=problem.effort / large)

    *smaller, largest = sorted(parts, key=lambda part: len(part.qubits))
    so_far = [Candidate([], 0.0, "product")]
    for part in smaller:
        together = Shortlist(problem, None, 0)
        for candidate in Shortlist(own(part), None, negligible).filled():
            for joined in _beside(so_far, candidate, part):
                together.offer(joined)
        if not (so_far := together.candidates):
            return
    # These go out as they come, so that a good one spares the largest part its slow methods.
    spent = min(cnots(candidate.operations) for candidate in so_far)
    last = replace(own(largest), wanted=lambda count, error: problem.wanted(spent + count, error))
    for candidate in problem.solve(last):
        for joined in _beside(so_far, candidate, largest):
            yield joined._replace(error=in_all(joined.error, lost))


def _on(problem: Problem, state: State, lost: float, method: Method) -> Iterator[Candidate]:
    """A method's candidates for a state that lies `lost` away from the problem's own."""

    def wanted(count: int, error: float) -> bool:
        return problem.wanted(count, after_projection(lost, error))

    if wanted(0, 0):
        for candidate in method(replace(problem, state=state, wanted=wanted)):
            yield candidate._replace(error=after_projection(lost, candidate.error))


def _knowing_the_bound(problem: Problem, state: np.ndarray | SparseState) -> Problem:
    """Fewer CNOTs than it takes to link the qubits cannot be exact, so no one need try."""
    if not isinstance(state, np.ndarray):
        return problem
    needed = problem.qubits - len(linked_groups(links(state), EXACT))

    def wanted(count: int, error: float) -> bool:
        if count < needed and error <= EXACT:
            return problem.wanted(needed, error) or problem.wanted(count, 1.001 * EXACT)
        return problem.wanted(count, error)

    return replace(problem, wanted=wanted)


def _general(problem: Problem, state: np.ndarray | SparseState) -> Iterator[Candidate]:
    parts, lost = parts_of(state, problem)
    if len(parts) > 1:
        yield from combined(problem, parts, lost)
        if not problem.wanted(NOTHING_YET, 0):  # else the parts' rounding has added up to too much
            return
    problem, (terms, dropped) = _knowing_the_bound(problem, state), largest_terms(state)
    is_sparse = dropped <= EXACT and len(terms.indices) <= 2**problem.qubits // SPARSE_FROM
    methods: Sequence[ModuleType | SimpleNamespace] = FOR_FEW_TERMS if is_sparse else FOR_THE_REST
    if problem.qubits <= FEW_QUBITS:
        methods = FOR_FEW_QUBITS
    last_resorts = (product, multiplexors, merging) if is_sparse else (product, multiplexors)
    for method in methods:
        if problem.expired() and not (method in last_resorts and problem.wanted(NOTHING_YET, 0)):
            continue
        if method not in ON_TERMS:
            yield from _on(problem, state, 0, method.circuits)
        elif method is merging or dropped <= EXACT:
            yield from _on(problem, terms, dropped, method.circuits)


def _amplitudes(
    state: np.ndarray | SparseState | Dicke | Uniform, qubits: int
) -> np.ndarray | SparseState | None:
    if isinstance(state, np.ndarray) or qubits <= ANY_STATE_UP_TO:
        return as_dense(state)
    return as_sparse(state) if isinstance(state, SparseState) or state.terms <= MAX_TERMS else None


def _is_answered(problem: Problem, error: float) -> bool:
    """By a circuit this far off. A part of a larger state may have to be more exact than EXACT."""
    return error <= EXACT and not problem.wanted(NOTHING_YET, 0)


def _is_settled(family: Dicke | Uniform, problem: Problem) -> bool:
    is_crowded = isinstance(family, Dicke) and 1 < family.ones < family.qubits - 1
    is_coupled = is_crowded and problem.edges is not None
    return problem.qubits > (COUPLED_SEARCHED_UP_TO if is_coupled else FAMILIES_SEARCHED_UP_TO)


def _unrouted(problem: Problem) -> Iterator[Candidate]:
    if isinstance(problem.state, Stabilisers):
        if problem.edges is not None:
            joined_up(stabiliser.groups(problem.state), problem.edges)
        if problem.aim == "cnots" and problem.edges is None and problem.qubits in SHALLOW_FIRST:
            shallow = replace(
                problem, aim="depth", solve=stabiliser.circuits, effort=problem.effort / 2
            )
            yield from Shortlist(shallow, EXACT).filled()
        yield from stabiliser.circuits(problem)
        return
    state = _amplitudes(problem.state, problem.qubits)
    if state is not None and (near := nearby_stabilisers(state)):
        yield from _on(problem, *near, _unrouted)
        if _is_answered(problem, near[1]):
            return  # a stabiliser state gets Clifford gates only
    family: tuple[Dicke | Uniform, float] | None = None
    if isinstance(problem.state, Dicke | Uniform):
        family = problem.state, 0.0
    elif state is not None:
        family = nearby_family(state)
    if family:
        yield from _on(problem, *family, dicke.circuits)
        yield from _on(problem, *family, uniform.circuits)
    if state is None:
        return
    if family and _is_answered(problem, family[1]) and _is_settled(family[0], problem):
        yield from inexactly(problem, lambda rough: _general(rough, state))
    else:
        yield from _general(problem, state)


def candidates(problem: Problem) -> Iterator[Candidate]:
    """Circuits for the problem's state that keep to its coupling."""
    for operations, error, method in _unrouted(problem):
        operations = without_idle_cnots(operations, problem.qubits)
        if problem.wanted(cnots(operations), error):
            fitting = (
                operations
                if problem.edges is None
                else routed(operations, problem.qubits, problem.edges)
            )
            if fitting is not None:
                yield Candidate(fitting, error, method)
