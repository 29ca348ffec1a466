"""Squeeze a sparse state on to few qubits, and leave those to the methods for vectors.

Symmetries of parity make the terms span a small affine space. A fixed number of particles makes
them obey quadratic equations too. Each equation frees a qubit, which halves the dense circuit.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ketsmith.quantum.bit_sets import packed
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.coupling import Edges, components, within
from ketsmith.synthesis.operations import moved
from ketsmith.synthesis.sparse.detours import Detours
from ketsmith.synthesis.sparse.squeezing import Squeeze, by_parities, by_products
from ketsmith.synthesis.sparse.terms import above_dust, cut_to
from ketsmith.synthesis.task import ANY_STATE_UP_TO, Candidate, Task, after_projection

RESTARTS = 100  # for up to 20 columns, and fewer for more
BEAM = 8
BASES = 16


def _dense_cnots(qubits: int) -> int:
    """About what the search needs for a vector without structure."""
    return max(2**qubits // 2 - 2, qubits - 1)


def _squeezed(start: Squeeze, task: Task) -> Squeeze:
    rng, detours = task.rng(), Detours(task)

    def total(squeeze: Squeeze) -> float:
        cnots = squeeze.cnots
        return len(cnots) + detours.of(cnots) + _dense_cnots(len(squeeze.columns))

    beam = [by_parities(start, rng)]
    for _ in range(int(task.effort * RESTARTS * min(1, 20 / len(start.columns)) ** 2)):
        if not task.expired():
            beam.append(by_parities(start, rng))
    best = min(beam, key=total)
    while beam := sorted(beam, key=total)[:BEAM]:
        if total(beam[0]) > total(best):
            break
        best, tries = beam[0], beam * max(1, int(task.effort * BASES))
        beam = [new for old in tries if not task.expired() for new in by_products(old, rng)]
    return best


def _edges_among(kept: list[int], task: Task) -> Edges | None:
    edges = None if task.edges is None else within(task.edges, kept)
    return edges if edges is not None and len(components(len(kept), edges)) == 1 else None


def circuits(task: Task) -> Iterator[Candidate]:
    if not isinstance(task.state, SparseState):
        return
    state, dust = cut_to(task.state, above_dust(task.state))
    start = Squeeze.of(state)
    rank = start.rank
    if not 0 < rank <= ANY_STATE_UP_TO or not task.wanted(len(start.columns) - rank, dust):
        return
    squeeze = _squeezed(start, task)
    kept, spent = sorted(squeeze.columns), len(squeeze.cnots)
    if len(kept) == task.qubits or not task.wanted(spent, dust):
        return
    undoing = squeeze.carried_out(state)
    vector = np.zeros(2 ** len(kept), complex)
    vector[packed(undoing.bits[kept].T)] = undoing.amplitudes
    spreading = undoing.preparation(q for q in range(task.qubits) if q not in squeeze.columns)
    core = replace(
        task,
        state=vector,
        edges=_edges_among(kept, task),
        effort=task.effort / 2,
        wanted=lambda cnots, error: task.wanted(cnots + spent, after_projection(dust, error)),
    )
    for operations, error, method in task.solve(core):
        yield Candidate(
            moved(operations, kept) + spreading,
            after_projection(dust, error),
            f"compression+{method}",
        )
