"""Random circuits, drawn from a gate set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from ketsmith.quantum.gates import ARITY, ROTATIONS, Circuit, Gate, hadamard_layer

GateSet = tuple[str, ...]


@dataclass(frozen=True)
class Family:
    """A recipe for random circuits on a fixed number of qubits."""

    qubits: int
    gates: Sequence[str]
    angles: Sequence[str]
    lengths: Sequence[int]
    hadamard_layer: bool
    gate_subsets: bool
    coupling: Sequence[tuple[int, int]] | None = None  # the pairs, lower qubit first; None for all

    @property
    def opening(self) -> Circuit:
        return hadamard_layer(self.qubits) if self.hadamard_layer else ()

    def couples(self, qubits: Sequence[int]) -> bool:
        """Whether a gate may act on these qubits together."""
        return self.coupling is None or set(combinations(sorted(qubits), 2)) <= set(self.coupling)

    def placements(self, name: str) -> list[Gate]:
        """The gate `name` on every choice of coupled qubits, with every angle."""
        angles: Sequence[str | None] = self.angles if name in ROTATIONS else [None]
        wires = filter(self.couples, permutations(range(self.qubits), ARITY[name]))
        return [Gate(name, qubits, angle) for qubits in wires for angle in angles]

    def subsets(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The gates that each circuit may use. As in genQC, a subset's size is drawn first."""
        order = np.tile(np.arange(len(self.gates)), (count, 1))
        if not self.gate_subsets:
            return order >= 0
        return rng.permuted(order, axis=1) <= rng.integers(len(self.gates), size=(count, 1))

    def within(self, gates: Sequence[str] | None) -> "Family":
        """The family whose circuits all have the gates that a target allows."""
        return replace(self, gates=gates or self.gates, gate_subsets=False)

    def draw(
        self, count: int, length: int, rng: np.random.Generator
    ) -> tuple[list[Circuit], list[GateSet]]:
        """Circuits of `length` gates after any H layer, and the gates that each was allowed."""
        allowed = self.subsets(count, rng)
        allowed_first = np.argsort(~allowed, axis=1, kind="stable")
        picks = rng.integers(allowed.sum(axis=1, keepdims=True), size=(count, length))
        kinds = np.take_along_axis(allowed_first, picks, axis=1)

        by_kind = [self.placements(name) for name in self.gates]
        sizes = np.array([len(placements) for placements in by_kind])
        choices = (np.cumsum(sizes) - sizes)[kinds] + rng.integers(sizes[kinds])
        gates = [gate for placements in by_kind for gate in placements]
        opening = self.opening
        circuits = [opening + tuple(gates[choice] for choice in row) for row in choices.tolist()]
        gate_sets = [
            tuple(name for name, used in zip(self.gates, row, strict=True) if used)
            for row in allowed.tolist()
        ]
        return circuits, gate_sets
