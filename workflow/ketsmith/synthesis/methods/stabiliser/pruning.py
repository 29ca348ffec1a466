"""Takes a graph state of any size apart, always by the qubit that is cheapest to free.

A CZ removes an edge, and a CNOT adds one qubit's neighbours to another's, modulo 2 (Goubault de
Brugière, Martiel and Vuillot, 2212.06928). Of the moves that take an edge from the qubit in hand,
the one is chosen that leaves the others cheapest.
"""

import numpy as np

from ketsmith.synthesis.methods.stabiliser.moves import Budget, Move, Moves, edge_by_edge
from ketsmith.synthesis.stabiliser_states import Graph

SHORTLIST = 48  # the most promising qubits, among which the next one or a partner is chosen


class Pruning:
    """`moves` lead from the given graph to `graph`. Each step stops early if the budget does."""

    def __init__(self, graph: Graph, budget: Budget) -> None:
        self.graph = graph.part(range(graph.qubits))
        self.degrees = graph.joined.sum(axis=1)
        self.moves = Moves()
        self.budget = budget

    @property
    def entangled(self) -> np.ndarray:
        return np.flatnonzero(self.degrees)

    def _replace(self, qubit: int, neighbours: np.ndarray) -> None:
        joined = self.graph.joined
        self.degrees += neighbours
        self.degrees -= joined[qubit]
        self.degrees[qubit] = np.count_nonzero(neighbours)
        joined[qubit] = joined[:, qubit] = neighbours
        self.budget.spend(5e4 + 30 * self.graph.qubits)

    def _cut(self, one: int, other: int) -> None:
        self.moves.append(Move(one, int(self.graph.z[one]), other, int(self.graph.z[other])))
        neighbours = self.graph.joined[one].copy()
        neighbours[other] = False
        self._replace(one, neighbours)

    def _add(self, qubit: int, added: int) -> None:
        """Controlling a Y in place of an X removes the edge between the two as well."""
        joined, x, z = self.graph.joined, self.graph.x, self.graph.z
        pauli = x[added] ^ z[added] * joined[qubit, added]
        self.moves.append(Move(qubit, int(z[qubit]), added, int(pauli)))
        x[qubit] ^= z[qubit] * joined[qubit, added]
        neighbours = joined[qubit] ^ joined[added]
        neighbours[qubit] = neighbours[added] = False
        self._replace(qubit, neighbours)

    def _savings(self, qubits: np.ndarray) -> np.ndarray:
        """[qubit, added]: the edges that `_add` removes."""
        rows = self.graph.joined[qubits]
        near = np.flatnonzero(rows.any(axis=0))
        common = rows[:, near].astype(np.float32) @ self.graph.joined[near].astype(np.float32)
        savings = 2 * (common + rows) - self.degrees
        savings[np.arange(len(qubits)), qubits] = 0
        self.budget.spend(
            2e4 + (len(qubits) * (len(near) / 40 + 5) + len(near)) * self.graph.qubits
        )
        return savings

    def _cheapest(self) -> tuple[int, float]:
        """A qubit that is still entangled, and the most moves that it takes to free."""
        entangled = self.entangled
        qubits = entangled[np.argsort(self.degrees[entangled], kind="stable")[:SHORTLIST]]
        if self.degrees[qubits[0]] == 1:
            return int(qubits[0]), 1
        costs = self.degrees[qubits] + 1 - self._savings(qubits).max(axis=1).clip(1)
        return int(qubits[costs.argmin()]), costs.min()

    def _drop_an_edge(self, qubit: int, costs: np.ndarray) -> None:
        """Cut one, or add a neighbour to another. `costs` is a qubit's cost by its degree."""
        near = np.flatnonzero(self.graph.joined[qubit])
        rows, degrees = self.graph.joined[near].astype(np.float32), self.degrees
        up, down = costs[degrees + 1] - costs[degrees], costs[degrees - 1] - costs[degrees]
        up[qubit] = down[qubit] = 0
        adjacent = rows[:, near]
        after = degrees[near, None] + degrees[near] - 2 * (rows @ rows.T + adjacent)
        changes = costs[after.astype(int)] - costs[degrees[near], None]
        changes += rows @ up + (rows * (down - up)) @ rows.T
        changes += adjacent * (down[near] - up[near, None])
        np.fill_diagonal(changes, down[near] - 1e-4)
        one, other = near[list(divmod(int(changes.argmin()), len(near)))].tolist()
        self.budget.spend(rows.size * (2 + len(near) / 15))
        if one == other:
            self._cut(qubit, one)
        else:
            self._add(one, other)

    def _shrink(self, qubit: int, costs: np.ndarray) -> None:
        savings = self._savings(np.array([qubit]))[0]
        if savings.max() > 1:
            self._add(qubit, int(savings.argmax()))
        else:
            self._drop_an_edge(qubit, costs)

    def free_the_easy(self) -> None:
        """Each qubit that takes a single move, which is the least that any can."""
        while self.degrees.any() and self.budget.lasts():
            qubit, cost = self._cheapest()
            if cost > 1:
                return
            if self.degrees[qubit] == 1:
                self._cut(qubit, int(self.graph.joined[qubit].argmax()))
            else:
                self._add(qubit, int(self._savings(np.array([qubit])).argmax()))

    def free_all_but(self, left: int, power: float) -> None:
        """A qubit is taken to cost its degree to this power."""
        costs = (np.arange(1, 2 * self.graph.qubits + 2) ** power / power).astype(np.float32)
        while len(self.entangled) > left and self.budget.lasts():
            qubit, _ = self._cheapest()
            while self.degrees[qubit] and self.budget.lasts():
                self._shrink(qubit, costs)

    def thin_by_a_layer(self) -> bool:
        """Moves on separate qubits, each of which removes edges. Was there one?"""
        joined, busy = self.graph.joined, set[int]()
        offers = []
        for qubit in self.entangled.tolist():
            if not self.budget.lasts():
                return False
            savings = self._savings(np.array([qubit]))[0]
            best = np.argsort(-savings, kind="stable")[:SHORTLIST]
            offers += [(-int(savings[a]), qubit, a) for a in best[savings[best] > 0].tolist()]
            self.budget.spend(1e5)
        for _, qubit, added in sorted(offers):
            if qubit not in busy and added not in busy:
                common = np.count_nonzero(joined[qubit] & joined[added]) + joined[qubit, added]
                if 2 * common - self.degrees[added] > 0:  # the earlier moves may have spoilt it
                    self._add(qubit, added)
                    busy |= {qubit, added}
        return bool(busy)

    def completed(self) -> Moves:
        return self.moves + edge_by_edge(self.graph)
