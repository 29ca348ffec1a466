"""A beam search for the fewest moves that take a stabiliser state apart.

A state is judged by the weights of a light basis of its stabilisers, which no one-qubit gate
changes. The cost of a weight is concave, so a string that is nearly down to one qubit counts most.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import rustworkx

from ketsmith.quantum.bit_sets import packed
from ketsmith.synthesis.methods.stabiliser.moves import Budget, Move, Moves
from ketsmith.synthesis.stabiliser_states import Graph, X, Y, Z, network

MOST_QUBITS = 64
MOST_COUPLED_QUBITS = 16  # a table holds a weight for each set of qubits
BARRED = np.uint8(128)  # more than any weight
Weigh = Callable[[np.ndarray], np.ndarray]  # from masks of qubits to weights

TRIED_PER_KEPT = 4


def coupled_weights(coupled: np.ndarray) -> Weigh:
    """One more than the coupled moves that gather a string on to one qubit.

    Those follow a tree, in which a qubit that the string skips costs a move more.
    """
    sets, near = np.arange(2 ** len(coupled)), np.zeros(1, int)
    for neighbours in packed(coupled):
        near = np.concatenate([near, near | neighbours])
    reached = sets & -sets
    for _ in coupled:
        reached |= near[reached] & sets
    trees = np.where(reached == sets, np.bitwise_count(sets), len(coupled))
    for qubit in range(len(coupled)):
        halves = trees.reshape(-1, 2, 2**qubit)
        halves[:, 0] = halves.min(axis=1)
    return (2 * trees - np.bitwise_count(sets)).take


class Strings(NamedTuple):
    """Many states of up to 64 qubits at once, each with its stabilisers kept light."""

    x: np.ndarray  # [state, string] of masks of qubits
    z: np.ndarray

    @classmethod
    def of(cls, paulis: np.ndarray) -> "Strings":
        mask = np.min_scalar_type(2 ** len(paulis) - 1)
        return cls(np.array([packed(paulis & X)], mask), np.array([packed(paulis & Z)], mask))

    @property
    def supports(self) -> np.ndarray:
        return self.x | self.z

    def chosen(self, states: np.ndarray) -> "Strings":
        return Strings(self.x[states], self.z[states])

    def paulis(self) -> np.ndarray:
        """[state, string, qubit]"""
        x, z = (
            np.unpackbits(masks[..., None].view(np.uint8), 2, masks.shape[1], "little")
            for masks in self
        )
        return x + 2 * z

    def after(self, moves: np.ndarray) -> "Strings":
        """One move for each state, as a row of the fields of `Move`."""
        a, p, b, q = moves.T.astype(self.x.dtype)[..., None]
        on_a = ((self.x >> a) & (p >> 1) ^ (self.z >> a) & p) & 1
        on_b = ((self.x >> b) & (q >> 1) ^ (self.z >> b) & q) & 1
        return Strings(
            self.x ^ on_b * ((p & 1) << a) ^ on_a * ((q & 1) << b),
            self.z ^ on_b * ((p >> 1) << a) ^ on_a * ((q >> 1) << b),
        )

    def lighten(self, weigh: Weigh, rng: np.random.Generator) -> None:
        """Multiply strings by lighter ones while that helps, and at first also if it is a tie."""
        later = BARRED * np.triu(np.ones(2 * self.x.shape[1:], np.uint8))
        states, ties = np.arange(len(self.x)), 1
        while len(states):
            x, z = self.chosen(states)
            weights, each = weigh(x | z), np.arange(len(states))[:, None]
            order = np.argsort(weights + rng.random(weights.shape), axis=1)
            x, z, weights = x[each, order], z[each, order], weights[each, order]
            products = weigh(x[..., None] ^ x[:, None] | z[..., None] ^ z[:, None]) + later
            partners = products.argmin(axis=2)
            better = products[each, np.arange(x.shape[1]), partners] < weights + ties
            self.x[states] = x ^ x[each, partners] * better
            self.z[states] = z ^ z[each, partners] * better
            states, ties = states[better.any(axis=1)], 0


class Settings(NamedTuple):
    width: int
    power: float  # a string costs its weight to this power
    most_moves: int
    most_layers: float
    idle_cost: float  # of a layer in which a qubit waits


class Beam:
    """For a connected coupling, or None. An axis is a Pauli on a qubit, and a move joins two."""

    def __init__(self, graph: Graph, coupled: np.ndarray | None) -> None:
        self.qubits, self.coupled = graph.qubits, coupled
        self.start = Strings.of(graph.strings())
        self.weigh = np.bitwise_count if coupled is None else coupled_weights(coupled)
        allowed = ~np.eye(self.qubits, dtype=bool) if coupled is None else coupled
        sides = rustworkx.two_color(network(graph.joined)) if coupled is None else None
        if sides is None:
            self.axes = np.repeat(np.array([Z, X, Y], np.uint8), self.qubits)
            self.ones, self.others = np.nonzero(np.tile(np.triu(allowed), (3, 3)))
        else:  # a CSS state in some basis, for which the CNOTs of that basis do as well
            side = np.array([sides[qubit] for qubit in range(self.qubits)], bool)
            self.axes = np.where([side, ~side], graph.z, graph.x).ravel().astype(np.uint8)
            self.ones, self.others = np.nonzero(np.kron([[0, 1], [0, 0]], allowed))
        ends = [(axis % self.qubits, self.axes[axis]) for axis in (self.ones, self.others)]
        self.moves = np.column_stack([*ends[0], *ends[1]])

    def work(self, width: int) -> float:
        """Of one step."""
        tried = TRIED_PER_KEPT + (0 if self.coupled is None else len(self.moves) / 20)
        return 4e5 + width * (tried * (2500 + 10 * self.qubits**2) + 25 * len(self.moves))

    def _changes(self, strings: Strings, costs: np.ndarray) -> np.ndarray:
        """[state, move]: the change in cost, if the strings were not then made lighter."""
        weights = self.weigh(strings.supports)
        if self.coupled is not None:
            states = np.arange(len(weights)).repeat(len(self.moves))
            moved = strings.chosen(states).after(np.tile(self.moves, (len(weights), 1)))
            totals = costs[self.weigh(moved.supports)].sum(axis=1).reshape(len(weights), -1)
            return totals - costs[weights].sum(axis=1, keepdims=True)
        # A string that clashes with one axis gains the other qubit if it has nothing there, and
        # loses it if it has the other axis.
        paulis = np.tile(strings.paulis(), len(self.axes) // self.qubits)
        absent, along = paulis == 0, paulis == self.axes
        up, down = (
            (costs[near] - costs[weights])[..., None] for near in (weights + 1, weights - 1)
        )
        clashing = (~(absent | along)).astype(np.float32)
        changes = (clashing.mT @ (absent * up + along * down)).reshape(len(weights), -1)
        forwards = changes.take(self.ones * len(self.axes) + self.others, axis=1)
        return forwards + changes.take(self.others * len(self.axes) + self.ones, axis=1)

    def _likeness(self, strings: Strings, layers: np.ndarray) -> np.ndarray:
        """Mostly the same for states that differ by free gates or, if uncoupled, by numbering."""
        weights = self.weigh(strings.supports).astype(np.float32)
        loads = (weights[:, None] @ (strings.paulis() != 0))[:, 0].astype(int) + 4099 * layers
        if self.coupled is not None:
            loads += 1_000_003 * np.arange(self.qubits)
        return (loads**5 % 1_000_000_007).sum(axis=1)

    def search(self, settings: Settings, rng: np.random.Generator, budget: Budget) -> Moves | None:
        costs = np.arange(2 * self.qubits + 2).clip(1) ** settings.power / settings.power
        costs = costs.astype(np.float32)
        strings, layers = self.start.chosen(np.array([0])), np.zeros((1, self.qubits), np.int16)
        strings.lighten(self.weigh, rng)
        scores = costs[self.weigh(strings.supports)].sum(axis=1)
        paths = np.zeros((1, 0), int)
        while paths.shape[1] < settings.most_moves and not budget.expired():
            budget.spend(self.work(len(paths)))
            guesses = scores[:, None] + self._changes(strings, costs)
            if settings.idle_cost:
                one, other = layers[:, self.moves[:, 0]], layers[:, self.moves[:, 2]]
                guesses += np.float32(settings.idle_cost) * np.abs(one - other)
                guesses[np.maximum(one, other) >= settings.most_layers] = np.inf
            guesses = guesses.ravel() + 1e-4 * rng.random(guesses.size, np.float32)
            tried = min(TRIED_PER_KEPT * settings.width, len(guesses))
            best = np.sort(np.argpartition(guesses, tried - 1)[:tried])
            parents, chosen = np.divmod(best[guesses[best] < np.inf], len(self.moves))
            if not len(parents):
                return None
            strings, layers = strings.chosen(parents).after(self.moves[chosen]), layers[parents]
            strings.lighten(self.weigh, rng)
            if settings.idle_cost:
                ends = np.arange(len(parents))[:, None], self.moves[chosen][:, ::2]
                layers[ends] = layers[ends].max(axis=1, keepdims=True) + 1
            weights = self.weigh(strings.supports)
            for state in np.flatnonzero(weights.max(axis=1) == 1)[:1]:
                path = [*paths[parents[state]], chosen[state]]
                return [Move(*fields) for fields in self.moves[path].tolist()]
            scores = costs[np.sort(weights)].sum(axis=1)
            scores += np.float32(settings.idle_cost) * layers.sum(axis=1)
            order = np.argsort(scores, kind="stable")
            _, firsts = np.unique(self._likeness(strings, layers)[order], return_index=True)
            kept = order[np.sort(firsts)[: settings.width]]
            strings, layers, scores = strings.chosen(kept), layers[kept], scores[kept]
            paths = np.column_stack([paths[parents[kept]], chosen[kept]])
        return None
