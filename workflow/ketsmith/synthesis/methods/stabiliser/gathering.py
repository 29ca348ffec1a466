"""Takes any stabiliser state apart with coupled moves only, one qubit at a time.

Elimination from the far side of the coupling leaves the stabilisers that lie nearest to a qubit.
One of them is gathered on to that qubit along a tree, and the qubit is then entangled no more.
"""

from typing import NamedTuple

import numpy as np
import rustworkx

from ketsmith.quantum.bit_sets import packed
from ketsmith.synthesis.coupling import Neighbours, breadth_first
from ketsmith.synthesis.methods.stabiliser.moves import Budget, Move, Moves, merging
from ketsmith.synthesis.stabiliser_states import Graph, X, Z, echelon, network

NEAREST_STRINGS = 4


class _Gathering(NamedTuple):
    root: int
    moves: Moves


def _gathered(string: int, order: list[int], parents: dict[int, int]) -> _Gathering:
    """The string has two bits for each qubit in `order`, whose first is the root."""
    near = order[: (string.bit_length() + 1) // 2]
    paulis, moves = {qubit: string >> 2 * place & 3 for place, qubit in enumerate(near)}, []
    for qubit in reversed(near[1:]):
        if pauli := paulis[qubit]:
            parent = parents[qubit]
            if not paulis[parent]:
                paulis[parent] = pauli
                moves.append(Move(qubit, X if pauli == Z else Z, parent, pauli))
            moves.append(merging(parent, paulis[parent], qubit, pauli))
    return _Gathering(order[0], moves)


def _cheapest(strings: np.ndarray, near: Neighbours, root: int) -> _Gathering:
    order = list(parents := breadth_first(near, root))
    bits = np.stack([strings[:, order] & X, strings[:, order] & Z], axis=2)
    nearest = sorted(echelon(packed(bits.reshape(len(strings), -1))).values())[:NEAREST_STRINGS]
    options = [_gathered(string, order, parents) for string in nearest]
    return min(options, key=lambda option: len(option.moves))


def gathered(
    graph: Graph,
    coupled: np.ndarray,
    roots: int,
    rng: np.random.Generator,
    budget: Budget,
) -> Moves | None:
    """Tries that many roots at each step. The coupling is connected, and is kept so."""
    strings, links, moves = graph.strings(), network(coupled), Moves()
    while len(links) > 1:
        if not budget.lasts():
            return None
        near = {
            q: rng.permutation(sorted(links.neighbors(q))).tolist() for q in links.node_indices()
        }
        spare = rng.permutation(sorted(set(near) - rustworkx.articulation_points(links))).tolist()
        spare.sort(key=lambda qubit: len(near[qubit]))
        options = [_cheapest(strings, near, root) for root in spare[:roots]]
        best = min(options, key=lambda option: len(option.moves))
        for a, p, b, q in best.moves:
            on_a, on_b = ((strings[:, c] != 0) & (strings[:, c] != r) for c, r in ((a, p), (b, q)))
            strings[on_b, a] ^= p
            strings[on_a, b] ^= q
        budget.spend(len(options) * (1e5 + len(links) * (5e3 + 40 * graph.qubits)))
        budget.spend(2e4 * len(best.moves))
        moves += best.moves
        links.remove_node(best.root)
    return moves
