"""Candidate layouts: the pairs of qubits that a circuit's CNOTs join, in order."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from ketsmith.synthesis.coupling import Edges
from ketsmith.synthesis.cuts import all_cuts

Layout = tuple[int, ...]  # indices into the edges
ENUMERATE_UP_TO = 10_000
DRAWS = 4000


class Layouts:
    def __init__(
        self, qubits: int, edges: Edges, needed: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.qubits, self.needed, self.rng = qubits, needed, rng
        self.edges = np.array(edges)
        sides = np.array(all_cuts(qubits))[:, None, None] >> self.edges & 1
        self.crosses = (sides[..., 0] != sides[..., 1]).T  # [edge, cut]

    def canonical(self, layout: Iterable[int]) -> Layout:
        """CNOTs on disjoint pairs commute, so sort each layer."""
        depths, keyed = [0] * self.qubits, []
        for edge in layout:
            a, b = self.edges[edge]
            depths[a] = depths[b] = max(depths[a], depths[b]) + 1
            keyed.append((depths[a], edge))
        return tuple(edge for _, edge in sorted(keyed))

    def plausible(self, layouts: np.ndarray) -> np.ndarray:
        """Which layouts can build up the target's Schmidt rank across every cut."""
        built = np.zeros((len(layouts), len(self.needed)), dtype=np.int8)
        for edges in layouts.T:
            built += self.crosses[edges]
        return np.all(built >= self.needed, axis=1)

    def distinct(self, layouts: Iterable[Sequence[int]], count: int) -> list[Layout]:
        found: dict[Layout, None] = {}
        for layout in layouts:
            if len(found) == count:
                break
            found[self.canonical(layout)] = None
        return list(found)

    def at_random(self, cnots: int, count: int) -> list[Layout]:
        """Up to `count` different plausible layouts."""
        if len(self.edges) ** cnots <= ENUMERATE_UP_TO:
            every = list(product(range(len(self.edges)), repeat=cnots))
            drawn = self.rng.permutation(np.array(every, dtype=int).reshape(len(every), cnots))
        else:
            drawn = self.rng.integers(len(self.edges), size=(DRAWS, cnots))
        return self.distinct(drawn[self.plausible(drawn)].tolist(), count)

    def grown_from(self, parents: Sequence[Layout], count: int) -> list[Layout]:
        """Up to `count` of the layouts that have one CNOT more than a parent."""
        children = [
            (*parent[:place], edge, *parent[place:])
            for parent in parents
            for place in range(len(parent) + 1)
            for edge in range(len(self.edges))
        ]
        return self.distinct(self.rng.permutation(children).tolist(), count) if children else []

    def in_rounds(self, cnots: int, count: int) -> list[Layout]:
        """Rounds of disjoint pairs, which waste no angle, as a dense state needs."""
        layouts = []
        for _ in range(count):
            layout: list[int] = []
            last = np.full(self.qubits, -1)
            while len(layout) < cnots:
                busy: set[int] = set()
                for edge in self.rng.permutation(len(self.edges)).tolist():
                    pair = self.edges[edge]
                    repeated = len(self.edges) > 1 and (last[pair] == edge).all()
                    if busy.isdisjoint(pair) and not repeated:
                        busy.update(pair)
                        last[pair] = edge
                        layout.append(edge)
            layouts.append(tuple(layout[:cnots]))
        return layouts
