"""Stabiliser states of any size, with Clifford gates only.

The state is written as a graph state and taken apart by two-qubit gates; the circuit is those gates
backwards. `synthesis.clifford` holds the searches.
"""

from collections import deque
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from ketsmith.states.kinds import Stabilisers
from ketsmith.synthesis.clifford.graphs import Graph, components, graph_of
from ketsmith.synthesis.clifford.moves import Moves, operations, renumbered
from ketsmith.synthesis.clifford.search import Search
from ketsmith.synthesis.coupling import Edges
from ketsmith.synthesis.task import Candidate, Task

METHOD = "stabiliser"


def groups(state: Stabilisers) -> list[list[int]]:
    """The finest split of the qubits into groups that are not entangled with each other."""
    return components(graph_of(state).joined)


def lower_bound(state: Stabilisers) -> int:
    """A CNOT joins at most two groups."""
    return state.qubits - len(groups(state))


def _coupled(qubits: int, edges: Edges) -> np.ndarray:
    coupled = np.zeros((qubits, qubits), bool)
    coupled[tuple(np.array(edges, int).reshape(-1, 2).T)] = True
    return coupled | coupled.T


def _regions(entangled: list[list[int]], coupled: np.ndarray) -> list[list[int]]:
    """The groups. Where one is connected only through others, all that the coupling connects."""
    regions = []
    for area in components(coupled):
        members = set(area)
        inside = [group for group in entangled if group[0] in members]
        if sum(map(len, inside)) != len(area) or not all(map(members.issuperset, inside)):
            return []
        apart = all(len(components(coupled[group][:, group])) == 1 for group in inside)
        regions += inside if apart else [area]
    return regions


def _plans(
    task: Task, graph: Graph, parts: list[list[int]], coupled: np.ndarray | None, share: float
) -> Iterator[Moves]:
    """Ever better moves for the whole state. The searches for its parts take turns."""
    parts = [part for part in parts if len(part) > 1]
    share /= max(sum(map(len, parts)), 1)
    searches = [
        Search(graph.part(p), None if coupled is None else coupled[p][:, p], task, share * len(p))
        for p in parts
    ]
    fewest = sum(search.fewest for search in searches)
    if not searches:
        yield []
    for improved in zip_longest(*(search.improvements() for search in searches)):
        if any(improved) and all(search.best is not None for search in searches):
            found = zip(searches, parts, strict=True)
            yield [move for search, part in found for move in renumbered(search.best or [], part)]
        if task.expired() or not task.wanted(fewest, 0.0):
            return


def circuits(task: Task) -> Iterator[Candidate]:
    state = task.state
    if not isinstance(state, Stabilisers):
        return
    graph = graph_of(state)
    entangled = components(graph.joined)
    if task.edges is None or 2 * len(task.edges) == state.qubits * (state.qubits - 1):
        for moves in _plans(task, graph, entangled, None, 1.0):
            yield Candidate(operations(state, moves), 0.0, METHOD)
        return
    coupled, unbeatable = _coupled(state.qubits, task.edges), False
    if regions := _regions(entangled, coupled):
        for moves in _plans(task, graph, regions, coupled, 0.8):
            yield Candidate(operations(state, moves), 0.0, METHOD)
            unbeatable = len(moves) == state.qubits - len(entangled)
    if not unbeatable:  # only the last goes to the solver, as routing each would be slow
        (moves,) = deque(_plans(task, graph, entangled, None, 0.2), maxlen=1)
        yield Candidate(operations(state, moves), 0.0, METHOD)
