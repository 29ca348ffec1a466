"""Breadth-first search through every state that a target's allowed gates can reach."""

from functools import cache

import numpy as np

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.data.target_file import Target
from ketsmith.errors import KetsmithError
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.gates import Circuit
from ketsmith.quantum.overlaps import SAME_STATE
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import GateTable, simulate
from ketsmith.quantum.vectors import fidelity, fix_phase

MAX_AMPLITUDES = 2**25


class Search:
    """The states of each circuit length, each with a shortest circuit, found when first needed."""

    def __init__(self, family: Family, gate_set: GateSet) -> None:
        self.gates = [gate for name in gate_set for gate in family.placements(name)]
        self.table = GateTable(self.gates, family.qubits)
        self.longest = max(family.lengths)
        start = simulate([family.opening], family.qubits)
        self.levels = [(start, [family.opening])]
        self.seen = set(self._keys(start))

    def _keys(self, states: np.ndarray) -> list[bytes]:
        return [row.tobytes() for row in fix_phase(states).round(7) + 0j]

    def _deepen(self) -> None:
        states, circuits = self.levels[-1]
        if states.size * len(self.gates) > MAX_AMPLITUDES:
            raise KetsmithError(
                f"these gates reach too many states within {len(self.levels)} steps for an "
                "exhaustive search; use it on a small discrete gate set, such as Fürrutter's."
            )
        new_states, new_circuits = [], []
        for choice, gate in enumerate(self.gates):
            reached = self.table.apply(states, np.full(len(states), choice))
            for key, state, circuit in zip(self._keys(reached), reached, circuits, strict=True):
                if key not in self.seen:
                    self.seen.add(key)
                    new_states.append(state)
                    new_circuits.append((*circuit, gate))
        self.levels.append((np.array(new_states), new_circuits))

    def closest(self, target: np.ndarray) -> tuple[Circuit, int]:
        """The best circuit, and the states that a search for this target alone would simulate."""
        best, found, calls = -1.0, self.levels[0][1][0], 1
        for length in range(self.longest + 1):
            if length == len(self.levels):
                self._deepen()
            states, circuits = self.levels[length]
            if not circuits:
                break
            if (overlaps := fidelity(states, target)).max() > best + 1e-12:
                best, found = overlaps.max(), circuits[overlaps.argmax()]
            if best > SAME_STATE or length == self.longest:
                break
            calls += len(circuits) * len(self.gates)
        return found, calls


def proposer(language: str, family: Family) -> Propose:
    search = cache(lambda gate_set: Search(family, gate_set))

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        # Against the rounded vector, no state would ever be close enough to end the search.
        circuit, calls = search(tuple(target.allowed_gates or family.gates)).closest(target.exact)
        return [(render(circuit, family.qubits, language), calls)]

    return propose
