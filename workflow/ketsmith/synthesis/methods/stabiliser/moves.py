"""The two-qubit gates that take a stabiliser state apart, and the circuit that they stand for.

Up to one-qubit Cliffords, which are free, a CNOT on two qubits is one of nine gates. The searches
choose among those and ignore signs, which only decide the product state that the circuit starts on.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import rustworkx

from ketsmith.quantum.bit_sets import packed, unpacked
from ketsmith.states.kinds import Stabilisers
from ketsmith.synthesis.operations import HADAMARD, NOT, Operation, Operations
from ketsmith.synthesis.stabiliser_states import Graph, X, Y, Z, network, solved

MOST_EDGES_TO_COLOUR = 20_000
NEXT = {X: Y, Y: Z, Z: X}
PHASE = np.diag([1, 1j])
FROM_Z = {Z: np.eye(2), X: HADAMARD, Y: PHASE @ HADAMARD}
FROM_X = {X: np.eye(2), Z: HADAMARD, Y: PHASE}


class Move(NamedTuple):
    """The sign −1 where both qubits' Paulis are −1. Z with X is a CNOT, and Z with Z a CZ."""

    one: int
    one_pauli: int
    other: int
    other_pauli: int


Moves = list[Move]


def merging(kept: int, kept_pauli: int, cleared: int, cleared_pauli: int) -> Move:
    """Takes the Pauli on `cleared` out of a string that has these two Paulis."""
    return Move(cleared, cleared_pauli, kept, X if kept_pauli == Z else Z)


def renumbered(moves: Iterable[Move], qubits: Sequence[int]) -> Moves:
    return [Move(qubits[a], p, qubits[b], q) for a, p, b, q in moves]


def _product_state(state: Stabilisers, moves: Moves) -> Operations:
    """Makes what is left of the state after the moves."""
    x, z, (negative,) = packed(state.x.T), packed(state.z.T), packed(state.negative[None])

    def clashing(qubit: int, pauli: int) -> int:
        return (z[qubit] if pauli & X else 0) ^ (x[qubit] if pauli & Z else 0)

    for a, p, b, q in moves:
        on_a, on_b = clashing(a, p), clashing(b, q)
        negative ^= on_a & on_b & (clashing(a, NEXT[p]) ^ clashing(b, NEXT[q]))
        for qubit, pauli, strings in ((a, p, on_b), (b, q, on_a)):
            x[qubit] ^= strings if pauli & X else 0
            z[qubit] ^= strings if pauli & Z else 0
    supports = unpacked([xs | zs for xs, zs in zip(x, z, strict=True)], state.qubits).T
    flipped = solved(supports, unpacked([negative], state.qubits).T)[:, 0]
    turns = [FROM_Z[X * bool(xs) + Z * bool(zs)] for xs, zs in zip(x, z, strict=True)]
    return [Operation((q,), turn @ NOT if flipped[q] else turn) for q, turn in enumerate(turns)]


def operations(state: Stabilisers, moves: Moves) -> Operations:
    """The circuit that makes the state, from moves that leave none of it entangled."""
    circuit = _product_state(state, moves)
    for a, p, b, q in reversed(moves):
        if (p == X) + (q == Z) > (p == Z) + (q == X):  # fewer one-qubit gates the other way round
            a, p, b, q = b, q, a, p
        turns = [(a, FROM_Z[p])] * (p != Z) + [(b, FROM_X[q])] * (q != X)
        circuit += [Operation((qubit,), turn.conj().T) for qubit, turn in turns]
        circuit.append(Operation((a, b)))
        circuit += [Operation((qubit,), turn) for qubit, turn in turns]
    return circuit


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


@dataclass
class Budget:
    """Work is counted, never timed. The counts are scaled so that one is about a nanosecond."""

    left: float
    expired: Callable[[], bool]

    def spend(self, work: float) -> None:
        self.left -= work

    def lasts(self) -> bool:
        return self.left > 0 and not self.expired()
