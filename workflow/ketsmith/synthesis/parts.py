"""Unentangled groups of qubits are solved apart, and then share the allowed error at its best."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.coupling import joined_up, within
from ketsmith.synthesis.cuts import entangled_groups, factor
from ketsmith.synthesis.operations import cnots, moved
from ketsmith.synthesis.shortlist import Shortlist
from ketsmith.synthesis.sparse.factors import factors
from ketsmith.synthesis.task import EXACT, Candidate, Task, after_projection, in_all


class Part(NamedTuple):
    qubits: list[int]
    state: np.ndarray | SparseState


def parts_of(state: np.ndarray | SparseState, task: Task) -> tuple[list[Part], float]:
    """Each can be prepared within its own qubits. Also the weight that the split loses."""
    if isinstance(state, np.ndarray):
        groups, lost = entangled_groups(state)
        groups = groups if task.edges is None else joined_up(groups, task.edges)
        return [Part(group, factor(state, group)) for group in groups], lost
    parts = [Part(*found) for found in factors(state)]
    groups = [part.qubits for part in parts]
    if task.edges is not None and len(joined_up(groups, task.edges)) < len(groups):
        return [Part(list(range(task.qubits)), state)], 0.0
    return parts, 0.0


def _beside(earlier: list[Candidate], candidate: Candidate, part: Part) -> Iterator[Candidate]:
    operations = moved(candidate.operations, part.qubits)
    for other in earlier:
        error = after_projection(other.error, candidate.error)
        yield Candidate(other.operations + operations, error, f"{other.method}+{candidate.method}")


def combined(task: Task, parts: list[Part], lost: float) -> Iterator[Candidate]:
    large = max(1, sum(len(part.qubits) > 4 for part in parts))
    negligible = EXACT / 4 / max(1, sum(len(part.qubits) > 1 for part in parts))

    def own(part: Part) -> Task:
        edges = None if task.edges is None else within(task.edges, part.qubits)
        return replace(task, state=part.state, edges=edges, effort=task.effort / large)

    *smaller, largest = sorted(parts, key=lambda part: len(part.qubits))
    so_far = [Candidate([], 0.0, "product")]
    for part in smaller:
        together = Shortlist(task, None, 0)
        for candidate in Shortlist(own(part), None, negligible).filled():
            for joined in _beside(so_far, candidate, part):
                together.offer(joined)
        if not (so_far := together.candidates):
            return
    # These go out as they come, so that a good one spares the largest part its slow methods.
    spent = min(cnots(candidate.operations) for candidate in so_far)
    last = replace(own(largest), wanted=lambda count, error: task.wanted(spent + count, error))
    for candidate in task.solve(last):
        for joined in _beside(so_far, candidate, largest):
            yield joined._replace(error=in_all(joined.error, lost))
