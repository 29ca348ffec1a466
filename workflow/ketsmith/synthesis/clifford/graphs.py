"""Every stabiliser state is a graph state in some basis for each qubit.

See Van den Nest, Dehaene and De Moor, quant-ph/0308151.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import rustworkx

from ketsmith.quantum.bit_sets import packed
from ketsmith.states.kinds import Stabilisers
from ketsmith.synthesis.clifford.binary import echelon, solved
from ketsmith.synthesis.clifford.moves import Move, Moves, X, Y, Z
from ketsmith.synthesis.coupling import as_graph

MOST_EDGES_TO_COLOUR = 20_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Qubit q has the stabiliser with Pauli x[q] on itself and z[r] on each neighbour r."""

    joined: np.ndarray  # [qubit, qubit] of bool
    x: np.ndarray
    z: np.ndarray

    @property
    def qubits(self) -> int:
        return len(self.joined)

    def part(self, qubits: Sequence[int]) -> "Graph":
        """A copy of these qubits alone, renumbered from 0."""
        kept = np.array(qubits, int)
        return Graph(self.joined[kept][:, kept], self.x[kept], self.z[kept])

    def strings(self) -> np.ndarray:
        """The stabilisers, as [string, qubit] of Paulis."""
        return (self.joined * self.z + np.diag(self.x)).astype(np.uint8)


def _graph_near(paulis: np.ndarray, z: np.ndarray) -> Graph:
    """With the given Paulis as its `z`, on as many qubits as the state allows."""
    x, qubits = np.where(z == Z, X, Z).astype(np.uint8), len(z)
    with_x, with_z = (paulis != 0) & (paulis != z), (paulis != 0) & (paulis != x)
    turned = np.ones(qubits, bool)
    turned[[qubits - 1 - top for top in echelon(packed(with_x[:, ::-1]))]] = False
    joined = solved(np.where(turned, with_z, with_x), np.where(turned, with_x, with_z))
    x, z = np.where(turned, z, x), np.where(turned, x, z)
    x ^= z * joined.diagonal()
    np.fill_diagonal(joined, False)
    return Graph(joined, x, z)


def graph_of(state: Stabilisers) -> Graph:
    """A graph state keeps its graph. In another basis, each commonest Pauli is likely a Z."""
    paulis, letters = X * state.x.astype(np.uint8) + Z * state.z.astype(np.uint8), [Z, X, Y]
    plain = _graph_near(paulis, np.full(state.qubits, Z, np.uint8))
    commonest = np.argmax([(paulis == letter).sum(axis=0) for letter in letters], axis=0)
    guessed = _graph_near(paulis, np.array(letters, np.uint8)[commonest])
    return min(plain, guessed, key=lambda graph: np.count_nonzero(graph.joined))


def components(joined: np.ndarray) -> list[list[int]]:
    unseen, found = np.ones(len(joined), bool), []
    for start in range(len(joined)):
        if unseen[start]:
            unseen[start], members = False, [start]
            for qubit in members:
                new = np.flatnonzero(joined[qubit] & unseen)
                unseen[new] = False
                members += new.tolist()
            found.append(sorted(members))
    return found


def network(joined: np.ndarray) -> Any:
    return as_graph(len(joined), [(a, b) for a, b in np.argwhere(np.triu(joined)).tolist()])


def edge_by_edge(graph: Graph) -> Moves:
    """One CZ for each edge. They commute, so a colouring of the edges gives few layers."""
    edges, z = np.argwhere(np.triu(graph.joined)).tolist(), graph.z.tolist()
    if 2 < len(edges) <= MOST_EDGES_TO_COLOUR:
        links = network(graph.joined)
        if rustworkx.is_bipartite(links):
            colours = rustworkx.graph_bipartite_edge_color(links)
        else:
            colours = rustworkx.graph_misra_gries_edge_color(links)
        edges = [edges[edge] for edge in sorted(range(len(edges)), key=colours.__getitem__)]
    else:
        edges.sort(key=sum)  # edges with the same sum share no qubit
    return [Move(a, z[a], b, z[b]) for a, b in edges]
