"""Squeeze a sparse state on to few qubits, and leave those to the methods for vectors.

Symmetries of parity make the terms span a small affine space. A fixed number of particles makes
them obey quadratic equations too. Each equation frees a qubit, which halves the dense circuit.

A qubit that is a parity of others goes by CNOTs. One that is a parity plus a few products of
parities goes by a relative-phase Toffoli for each product.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.bit_sets import members, packed, relations
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.coupling import Edges, components, within
from ketsmith.synthesis.operations import moved
from ketsmith.synthesis.problem import ANY_STATE_UP_TO, Candidate, Problem, after_projection
from ketsmith.synthesis.terms import Cnot, Columns, above_dust, columns_of, cut_to
from ketsmith.synthesis.undoing import X_AXIS, Control, Detours, Undoing, reflection

RANDOM_BASES = 4  # in which to look for a short relation
RELATIONS = 4  # quadratic ones that are worked out from each basis

RESTARTS = 100  # for up to 20 columns, and fewer for more
BEAM = 8
BASES = 16


class Squeeze(NamedTuple):
    gates: tuple[tuple[int, ...], ...]  # one or two controls, and the target
    columns: Columns  # the terms that differ from term 0, which is also what a Toffoli asks

    @classmethod
    def of(cls, state: SparseState) -> "Squeeze":
        every = 2 ** len(state.indices) - 1
        return cls((), {q: c ^ every if c & 1 else c for q, c in columns_of(state).items()})

    @property
    def cnots(self) -> list[Cnot]:
        """The pairs that they join. A Toffoli uses its second control twice."""
        return [(q, gate[-1]) for gate in self.gates for q in (*gate[:-1], *gate[1:-1])]

    @property
    def rank(self) -> int:
        return len(self.columns) - len(list(relations(self.columns.values())))

    def then(self, *gate: int) -> "Squeeze":
        columns, target = dict(self.columns), gate[-1]
        columns[target] = columns.get(target, 0) ^ columns[gate[0]] & columns[gate[-2]]
        if not columns[target]:
            del columns[target]
        return Squeeze((*self.gates, gate), columns)

    def carried_out(self, state: SparseState) -> Undoing:
        undoing = Undoing(state)
        for *qubits, target in self.gates:
            if len(qubits) == 1:
                undoing.fold([(qubits[0], target)])
            else:
                controls = [Control(qubit, not undoing.bits[qubit, 0]) for qubit in qubits]
                undoing.apply(reflection(controls, target, X_AXIS))
        return undoing


def _shuffled(items: Iterable[int], rng: np.random.Generator) -> list[int]:
    return rng.permutation(list(items)).tolist()


def _short_relation(columns: Columns, rng: np.random.Generator) -> list[int]:
    """Few qubits whose columns add up to zero, or none if there are none."""
    qubit_of: dict[int, int] = {}
    for qubit in _shuffled(columns, rng):
        if qubit_of.setdefault(columns[qubit], qubit) != qubit:
            return [qubit_of[columns[qubit]], qubit]
    for one, other in combinations(qubit_of, 2):
        if one ^ other in qubit_of:
            return [qubit_of[one], qubit_of[other], qubit_of[one ^ other]]
    found = []
    for _ in range(RANDOM_BASES):
        order = _shuffled(columns, rng)
        if shortest := min(relations(columns[q] for q in order), key=int.bit_count, default=0):
            found.append([order[place] for place in members(shortest)])
    return min(found, key=len, default=[])


def by_parities(squeeze: Squeeze, rng: np.random.Generator) -> Squeeze:
    """Leaves independent columns. The sums that stay behind on the way may shorten later ones."""
    while relation := _shuffled(_short_relation(squeeze.columns, rng), rng):
        while len(relation) > 1:
            squeeze = squeeze.then(relation.pop(), relation[0])
            relation = _shuffled(relation, rng)
    return squeeze


def _as_products(monomials: Iterable[tuple[int, int]]) -> list[int]:
    """Sets of qubits u1, v1, u2, v2, ..., w: the polynomial is u1·v1 + u2·v2 + ... + w."""
    left, parities = set(monomials), []
    while products := sorted(pair for pair in left if pair[0] != pair[1]):
        one, other = products[0]
        beside = [[sum(pair) - q for pair in products[1:] if q in pair] for q in (other, one)]
        left -= {pair for pair in products if one in pair or other in pair}
        for a in beside[0]:
            left ^= {(min(a, b), max(a, b)) for b in beside[1]}
        parities += [
            sum(1 << q for q in (one, *beside[0])),
            sum(1 << q for q in (other, *beside[1])),
        ]
    return [*parities, sum(1 << qubit for qubit, _ in left)]


def _cleared(squeeze: Squeeze, parities: list[int], rng: np.random.Generator) -> Squeeze:
    """Put each parity in a qubit of its own, and cancel the last by the products of the others."""
    holders: dict[int, int] = {}
    for place in _shuffled(range(len(parities)), rng):
        qubits = set(members(parities[place]))
        holders[place] = holder = _shuffled(sorted(qubits - {*holders.values()}), rng)[0]
        for qubit in sorted(qubits - {holder}):
            squeeze = squeeze.then(qubit, holder)
            parities = [parity ^ (parity >> holder & 1) << qubit for parity in parities]
    for place in range(0, len(parities) - 1, 2):
        squeeze = squeeze.then(holders[place], holders[place + 1], holders[len(parities) - 1])
    return squeeze


def by_products(squeeze: Squeeze, rng: np.random.Generator) -> Iterator[Squeeze]:
    """A few ways to clear one more qubit, where the columns are independent."""
    columns = squeeze.columns
    pairs = list(combinations(sorted(columns), 2))
    monomials = [(q, q) for q in columns] + [pairs[i] for i in rng.permutation(len(pairs))]
    found = sorted(relations(columns[a] & columns[b] for a, b in monomials), key=int.bit_count)
    mixed = [one ^ found[rng.integers(len(found))] for one in found[:RELATIONS]]
    for relation in found[:RELATIONS] + mixed:
        parities = _as_products(monomials[place] for place in members(relation))
        if not any(relations(parities)):
            yield _cleared(squeeze, parities, rng)


def _dense_cnots(qubits: int) -> int:
    """About what the search needs for a vector without structure."""
    return max(2**qubits // 2 - 2, qubits - 1)


def _squeezed(start: Squeeze, problem: Problem) -> Squeeze:
    rng, detours = problem.rng(), Detours(problem)

    def total(squeeze: Squeeze) -> float:
        cnots = squeeze.cnots
        return len(cnots) + detours.of(cnots) + _dense_cnots(len(squeeze.columns))

    beam = [by_parities(start, rng)]
    for _ in range(int(problem.effort * RESTARTS * min(1, 20 / len(start.columns)) ** 2)):
        if not problem.expired():
            beam.append(by_parities(start, rng))
    best = min(beam, key=total)
    while beam := sorted(beam, key=total)[:BEAM]:
        if total(beam[0]) > total(best):
            break
        best, tries = beam[0], beam * max(1, int(problem.effort * BASES))
        beam = [new for old in tries if not problem.expired() for new in by_products(old, rng)]
    return best


def _edges_among(kept: list[int], problem: Problem) -> Edges | None:
    edges = None if problem.edges is None else within(problem.edges, kept)
    return edges if edges is not None and len(components(len(kept), edges)) == 1 else None


def circuits(problem: Problem[SparseState]) -> Iterator[Candidate]:
    state, dust = cut_to(problem.state, above_dust(problem.state))
    start = Squeeze.of(state)
    rank = start.rank
    if not 0 < rank <= ANY_STATE_UP_TO or not problem.wanted(len(start.columns) - rank, dust):
        return
    squeeze = _squeezed(start, problem)
    kept, spent = sorted(squeeze.columns), len(squeeze.cnots)
    if len(kept) == problem.qubits or not problem.wanted(spent, dust):
        return
    undoing = squeeze.carried_out(state)
    vector = np.zeros(2 ** len(kept), complex)
    vector[packed(undoing.bits[kept].T)] = undoing.amplitudes
    spreading = undoing.preparation(q for q in range(problem.qubits) if q not in squeeze.columns)
    core = problem.about(vector, spent, dust)
    core = replace(core, edges=_edges_among(kept, problem), effort=problem.effort / 2)
    for operations, error, methods in problem.solve(core):
        yield Candidate(moved(operations, kept) + spreading, after_projection(dust, error), methods)
