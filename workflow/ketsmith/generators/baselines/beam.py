"""Beam search on the one-step overlap, which learns nothing.

Like the stepwise generator, it undoes one gate at a time, from the target back towards the opening
state. It keeps the states that come closest to that, less any that it has kept before.
"""

from functools import cache

import numpy as np

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.data.target_file import Target
from ketsmith.generators.moves import NO_GAIN, cnot_counts, distinct_gates
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.gates import Circuit
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import GateTable
from ketsmith.quantum.vectors import fidelity, haar_states, qubit_count
from ketsmith.tasks.goal import Goal

# A state is known again by its fidelity and its overlap with a random state, on a grid that has so
# many steps for each unit of sqrt(2^n). A grid this coarse drops many states that are merely alike,
# which makes the search better on 2 and 3 qubits than dropping only the equal ones.
GRID = 40
TIE = 1e-9


class Beam:
    def __init__(self, family: Family, goal: Goal, width: int, cnot_price: float) -> None:
        self.family, self.width, self.price = family, width, cnot_price
        self.gates, _ = distinct_gates(family)
        self.cnots = cnot_counts(self.gates)
        self.start = goal.outcomes([family.opening], family.qubits)[0]
        self.table = GateTable(self.gates, qubits := qubit_count(self.start))
        self.probe = haar_states(1, qubits, np.random.default_rng(0))[0]
        self.steps = round(GRID * 2 ** (qubits / 2))
        self.from_start, self.from_probe = map(self._bras_one_step_on, (self.start, self.probe))

    def _bras_one_step_on(self, state: np.ndarray) -> np.ndarray:
        """A product with these gives the overlap with `state` after undoing each gate."""
        copies = np.tile(state, (len(self.gates), 1))
        return self.table.apply(copies, np.arange(len(self.gates))).conj().T

    def _undo(self, states: np.ndarray, choices: np.ndarray) -> np.ndarray:
        crossing = self.table.other[choices].conj() * states
        crossing = np.take_along_axis(crossing, self.table.partner[choices], axis=1)
        return self.table.own[choices].conj() * states + crossing

    def _keys(self, fidelities: np.ndarray, with_probe: np.ndarray) -> np.ndarray:
        # TIE keeps rounding noise from deciding for a value, such as 1/2, between two steps.
        row, column = (np.rint(x * self.steps + TIE) for x in (fidelities, np.abs(with_probe)))
        return row * (self.steps + 1) + column

    def _new(
        self, ranked: np.ndarray, keys: np.ndarray, cnots: np.ndarray, kept: dict[float, int]
    ) -> list[int]:
        """The first candidates that are new, or take fewer CNOTs than when they were `kept`."""
        chosen: list[int] = []
        for index, key, count in zip(ranked, keys.flat[ranked], cnots.flat[ranked], strict=True):
            if count < kept.get(key, np.inf):
                kept[key] = count
                chosen.append(index)
                if len(chosen) == self.width:
                    break
        return chosen

    def search(self, target: np.ndarray, rng: np.random.Generator) -> tuple[Circuit, int]:
        """The circuit whose fidelity less the price of its CNOTs is highest, and the calls made.

        The price does not enter the ranking, and ties are broken at random. A CNOT often changes
        nothing in its own step, so a beam that put it last among equals would hardly ever try one.
        """
        states, spent = target[None], np.zeros(1, dtype=int)
        endings: list[Circuit] = [()]
        best, found, calls = fidelity(target, self.start), endings[0], 1
        kept = {float(self._keys(best, self.probe.conj() @ target)): 0}
        for _ in range(max(self.family.lengths) if self.gates else 0):
            fidelities, cnots = np.abs(states @ self.from_start) ** 2, spent[:, None] + self.cnots
            calls += fidelities.size
            worth, noise = fidelities - self.price * cnots, TIE * rng.random(cnots.shape)
            parent, choice = divmod(int((worth - TIE * cnots + noise).argmax()), len(self.gates))
            if worth[parent, choice] > best + NO_GAIN:
                best, found = worth[parent, choice], (self.gates[choice], *endings[parent])
            hopeful = np.flatnonzero(1 - self.price * cnots > best + NO_GAIN)
            ranked = hopeful[np.argsort(-(fidelities + noise).flat[hopeful])]
            keys = self._keys(fidelities, states @ self.from_probe)
            if not (chosen := self._new(ranked, keys, cnots, kept)):
                break
            parents, choices = np.divmod(chosen, len(self.gates))
            states, spent = self._undo(states[parents], choices), cnots[parents, choices]
            endings = [(self.gates[c], *endings[p]) for p, c in zip(parents, choices, strict=True)]
        return self.family.opening + found, calls


def proposer(
    language: str, family: Family, beam_width: int, cnot_price: float, goal: Goal
) -> Propose:
    @cache
    def beam(gate_set: GateSet) -> Beam:
        return Beam(family.within(gate_set), goal, beam_width, cnot_price)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuit, calls = beam(tuple(target.allowed_gates or family.gates)).search(target.state, rng)
        return [(render(circuit, family.qubits, language), calls)]

    return propose
