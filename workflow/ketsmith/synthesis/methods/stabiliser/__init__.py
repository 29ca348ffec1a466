"""Stabiliser states of any size, with Clifford gates only.

The state is written as a graph state and taken apart by two-qubit gates; the circuit is those gates
backwards. The modules of this folder are the ways to find them.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, cycle, zip_longest
from math import inf

import numpy as np

from ketsmith.states.kinds import Stabilisers
from ketsmith.synthesis.coupling import Edges, joined_up
from ketsmith.synthesis.methods.stabiliser.beam import (
    MOST_COUPLED_QUBITS,
    MOST_QUBITS,
    Beam,
    Settings,
)
from ketsmith.synthesis.methods.stabiliser.broadcast import broadcasts
from ketsmith.synthesis.methods.stabiliser.gathering import gathered
from ketsmith.synthesis.methods.stabiliser.moves import (
    Budget,
    Moves,
    edge_by_edge,
    operations,
    renumbered,
)
from ketsmith.synthesis.methods.stabiliser.pruning import Pruning
from ketsmith.synthesis.operations import depth
from ketsmith.synthesis.problem import EXACT, Candidate, Problem
from ketsmith.synthesis.shortlist import Shortlist
from ketsmith.synthesis.stabiliser_states import Graph, components, graph_of, groups

GREEDY_WORK, BEAM_WORK = 4e9, 3.5e9  # the most for a whole state, at an effort of 1
WORK_PER_SPARE_MOVE = 3e5  # times the square of the qubits
TIE_SHARE = 0.25  # of that again, on fewer layers for as many moves
WORK_PER_STEP = 2e8  # between two looks at the deadline
MOST_GATHERED_QUBITS = 450  # more would outlast the work
# Steep costs free single qubits early, which saves moves but blocks a coupling and wastes layers.
STEEP_POWERS, GENTLE_POWERS = (-1.0, -2.0, -0.5), (0.3, 1.0, 0.5)
IDLE_COSTS = (0.15, 0.5, 0.08, 0.8)

# A code's shallowest circuit is often among its shortest, and of two equals the first is kept.
SHALLOW_FIRST = range(5, 33)  # qubits


class Search:
    """Which ways to undo one part of the state are tried, in what order and for how long.

    The graph is connected. With a coupling, the coupling is and the graph need not be.
    """

    def __init__(
        self, graph: Graph, coupled: np.ndarray | None, problem: Problem, share: float
    ) -> None:
        self.graph, self.coupled, self.problem, self.share = graph, coupled, problem, share
        self.fewest = graph.qubits - len(components(graph.joined))
        self.best: Moves | None = None
        self.moves: float = inf
        self.layers: float = inf
        self.rng = problem.rng()

    def improvements(self) -> Iterator[bool]:
        """After each attempt, whether `best` changed."""
        for moves in self._attempts():
            yield moves is not None and self._kept(moves)
            if self._unbeatable():
                return

    def _kept(self, moves: Moves) -> bool:
        layers = depth((move.one, move.other) for move in moves)
        way = -1 if self.problem.aim == "depth" else 1
        better = (len(moves), layers)[::way] < (self.moves, self.layers)[::way]
        if better:
            self.best, self.moves, self.layers = moves, len(moves), layers
        return better

    def _unbeatable(self) -> bool:
        return self.moves <= self.fewest and (self.problem.aim == "cnots" or self.layers <= 2)

    def _budget(self, most: float, qubits: int, share: float) -> Budget:
        """A small state, or one that is near its lower bound, gets less."""
        deserved = WORK_PER_SPARE_MOVE * max(self.moves - self.fewest, 1) * max(qubits, 4) ** 2
        return Budget(
            share * self.problem.effort * min(most * self.share, deserved), self.problem.expired
        )

    def _greedy_budget(self, share: float) -> Budget:
        """A low effort does not cut this, as a greedy pass that stops early is of little use."""
        work = share * max(self.problem.effort, 1) * GREEDY_WORK * self.share
        return Budget(work, self.problem.expired)

    def _attempts(self) -> Iterator[Moves | None]:
        if self.fewest == self.graph.qubits - 1 > 1:
            plans = broadcasts(self.graph, self.coupled, self.problem.effort * self.share)
            if first := next(plans, None):
                yield first
                yield from plans
                return
        if self.coupled is None or not (self.graph.joined & ~self.coupled).any():
            yield edge_by_edge(self.graph)
        if self.coupled is not None:
            if self.graph.qubits <= MOST_GATHERED_QUBITS:
                yield from self._coupled_attempts(self.coupled)
        elif self.problem.aim == "depth":
            yield from self._shallow_attempts()
        else:
            yield from self._short_attempts()

    def _short_attempts(self) -> Iterator[Moves | None]:
        budget = self._greedy_budget(1)
        pruning = Pruning(self.graph, budget)
        pruning.free_the_easy()
        if len(pruning.entangled) and budget.lasts():
            self.fewest += 1  # some move must free no qubit
        pruning.free_all_but(MOST_QUBITS, STEEP_POWERS[0])
        lead, core = list(pruning.moves), pruning.entangled.tolist()
        graph = pruning.graph.part(core)
        pruning.free_all_but(0, STEEP_POWERS[0])
        yield pruning.completed()
        if 0 < len(core) <= MOST_QUBITS:
            # If most qubits are already free, there is little to gain on the rest.
            for moves in self._beams(graph, len(lead), min(1, MOST_QUBITS / self.graph.qubits)):
                yield moves and lead + renumbered(moves, core)
        if self.graph.qubits <= MOST_QUBITS:
            yield from self._beams(self.graph, 0, TIE_SHARE, shallow=True)
        else:
            yield from self._thinned(TIE_SHARE)

    def _thinned(self, share: float) -> Iterator[Moves]:
        pruning = Pruning(self.graph, self._greedy_budget(share))
        while pruning.thin_by_a_layer():
            yield pruning.completed()

    def _shallow_attempts(self) -> Iterator[Moves | None]:
        yield from self._thinned(1)
        pruning = Pruning(self.graph, self._greedy_budget(0.5))
        pruning.free_all_but(0, STEEP_POWERS[0])
        yield pruning.completed()
        if self.graph.qubits <= MOST_QUBITS:
            yield from self._beams(self.graph, 0, 1 + TIE_SHARE, shallow=True)

    def _coupled_attempts(self, coupled: np.ndarray) -> Iterator[Moves | None]:
        budget = self._greedy_budget(1)
        yield gathered(self.graph, coupled, 1, self.rng, budget)
        if self.graph.qubits <= MOST_COUPLED_QUBITS and self.best is not None:
            shallow = self.problem.aim == "depth"
            yield from self._beams(self.graph, 0, 1, shallow)
            yield from self._beams(self.graph, 0, TIE_SHARE, shallow=True)
            return
        budget.left = min(budget.left, self._budget(GREEDY_WORK, self.graph.qubits, 0.5).left)
        for roots in count(2):
            if not budget.lasts():
                return
            yield gathered(self.graph, coupled, roots, self.rng, budget)

    def _beams(
        self, graph: Graph, lead: int, share: float, shallow: bool = False
    ) -> Iterator[Moves | None]:
        """Ever wider, until the work is spent. `lead` moves come before those found here."""
        beam, budget = Beam(graph, self.coupled), self._budget(BEAM_WORK, graph.qubits, share)
        steep, width = self.coupled is None and not shallow, 2
        for power, idle_cost in zip(
            cycle(STEEP_POWERS if steep else GENTLE_POWERS), cycle(IDLE_COSTS)
        ):
            steps = int(self.moves) - lead
            while width > 1 and beam.work(width) > min(WORK_PER_STEP, budget.left / steps):
                width = width * 3 // 4
            if beam.work(width) * steps > budget.left or budget.expired():
                return
            if not shallow:
                settings = Settings(width, power, steps - 1, inf, 0)
            elif self.problem.aim == "cnots":
                settings = Settings(width, power, steps, self.layers - 1, idle_cost)
            else:
                settings = Settings(width, power, steps + steps // 4 + 2, self.layers, idle_cost)
            yield beam.search(settings, self.rng, budget)
            width *= 2 if shallow else 4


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
    problem: Problem, graph: Graph, parts: list[list[int]], coupled: np.ndarray | None, share: float
) -> Iterator[Moves]:
    """Ever better moves for the whole state. The searches for its parts take turns."""
    parts = [part for part in parts if len(part) > 1]
    share /= max(sum(map(len, parts)), 1)
    searches = [
        Search(
            graph.part(p), None if coupled is None else coupled[p][:, p], problem, share * len(p)
        )
        for p in parts
    ]
    fewest = sum(search.fewest for search in searches)
    if not searches:
        yield []
    for improved in zip_longest(*(search.improvements() for search in searches)):
        if any(improved) and all(search.best is not None for search in searches):
            found = zip(searches, parts, strict=True)
            yield [move for search, part in found for move in renumbered(search.best or [], part)]
        if problem.expired() or not problem.wanted(fewest, 0.0):
            return


def searched(problem: Problem[Stabilisers]) -> Iterator[Candidate]:
    state = problem.state
    graph = graph_of(state)
    entangled = components(graph.joined)
    if problem.edges is None or 2 * len(problem.edges) == state.qubits * (state.qubits - 1):
        for moves in _plans(problem, graph, entangled, None, 1.0):
            yield Candidate(operations(state, moves), 0.0)
        return
    coupled, unbeatable = _coupled(state.qubits, problem.edges), False
    if regions := _regions(entangled, coupled):
        for moves in _plans(problem, graph, regions, coupled, 0.8):
            yield Candidate(operations(state, moves), 0.0)
            unbeatable = len(moves) == state.qubits - len(entangled)
    if not unbeatable:  # only the last goes to the solver, as routing each would be slow
        (moves,) = deque(_plans(problem, graph, entangled, None, 0.2), maxlen=1)
        yield Candidate(operations(state, moves), 0.0)


def circuits(problem: Problem[Stabilisers]) -> Iterator[Candidate]:
    if problem.edges is not None:
        joined_up(groups(problem.state), problem.edges)  # names two qubits that it leaves apart
    elif problem.aim == "cnots" and problem.qubits in SHALLOW_FIRST:
        shallow = replace(problem, aim="depth", solve=searched, effort=problem.effort / 2)
        yield from Shortlist(shallow, EXACT).filled()
    yield from searched(problem)
