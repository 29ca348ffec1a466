"""A shortest exact circuit, found by meeting in the middle (after Amy et al., 2013).

One search goes forwards from the identity, and is kept for all targets. Another undoes gates from
the target until it meets the first. Both follow just one random vector, whose image tells a unitary
from any other, and know a unitary again by a key of that image which ignores its phase.

A key has about 60 bits from 3 qubits on, but only 30 on one qubit. So a circuit is checked before
it is returned, and a shorter one is missed only if rounding or equal keys hide every such circuit.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.gates import Circuit
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import fidelity, normalised
from ketsmith.tasks.unitary.goal import GOAL
from ketsmith.tasks.unitary.moves import Moves

# A key hashes the sizes of so many overlaps, each on a grid of this step. Together they have over
# 60 bits, and a matrix in single precision still falls into the right cell.
PROBES, STEP = 5, 2.0**-15
KEYS_AT_ONCE = 2**15
SIEVE_BITS = 27
# The table serves every target, so it may take this many times the work of one target's search.
SHARED_WORTH = 100
SAME = 1 - 1e-9


class Ball:
    """All images within some number of gates of one, by the fewest gates that reach them."""

    def __init__(self, image: np.ndarray, matrices: np.ndarray, probes: np.ndarray) -> None:
        self.matrices, self.images = matrices, image[None]  # those of one length, and no longer
        self.bras = np.hstack(list(matrices.mT @ probes))
        self.mixer = np.random.default_rng(0).integers(2**62, size=PROBES) | 1
        self.keys = [self._hashed(self.images @ probes)]  # sorted, for each length
        self.origins: list[np.ndarray] = []  # the parent of each, times the gates, plus the gate
        self.images_length = 0

    def _hashed(self, overlaps: np.ndarray) -> np.ndarray:
        return (np.abs(overlaps) / STEP).astype(np.int64).reshape(-1, PROBES) @ self.mixer

    @property
    def next_work(self) -> int:
        return len(self.keys[-1]) * len(self.matrices)

    def next_keys(self) -> Iterator[np.ndarray]:
        """Of each gate after each of the longest circuits, in that order and in parts."""
        if self.images_length < len(self.origins):
            parents, gates = np.divmod(self.origins[-1], len(self.matrices))
            images = self.images[parents]
            for gate, matrix in enumerate(self.matrices):
                images[gates == gate] = images[gates == gate] @ matrix.T
            self.images, self.images_length = images, len(self.origins)
        rows = max(1, KEYS_AT_ONCE // len(self.matrices))
        for start in range(0, len(self.images), rows):
            yield self._hashed(self.images[start : start + rows] @ self.bras)

    def grow(self, parts: list[np.ndarray]) -> None:
        """`parts` are the `next_keys`, and are used up."""
        keys = np.concatenate(parts)
        parts.clear()
        origins = np.argsort(keys)
        keys = keys[origins]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        # The least origin, since which of equals a sort puts first depends on the processor.
        keys, origins = keys[starts], np.minimum.reduceat(origins, starts)
        for known in self.keys:
            new = places_in(known, keys) < 0
            keys, origins = keys[new], origins[new]
        self.keys.append(keys)
        self.origins.append(origins)

    def gates_to(self, length: int, place: int) -> list[int]:
        """From the last one back to the first."""
        gates = []
        for origins in reversed(self.origins[:length]):
            place, gate = divmod(int(origins[place]), len(self.matrices))
            gates.append(gate)
        return gates


def places_in(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Or -1 where a key is not among those that are known."""
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1) if len(known) else places


class Search:
    def __init__(self, family: Family, table_work: float, search_work: float) -> None:
        self.family, self.moves = family, Moves(family)
        self.table_work, self.search_work = table_work, search_work
        drawn = np.random.default_rng(0).standard_normal((2, 1 + PROBES, 2**family.qubits))
        vectors = normalised(drawn[0] if self.moves.real else drawn[0] + 1j * drawn[1])
        self.vector, self.probes = vectors[0], vectors[1:].T
        self.table = Ball(self.vector, self.moves.matrices, self.probes)
        self._sift()

    def _sift(self) -> None:
        """Most keys are none of the table's longest, which their lowest bits show at once."""
        bits = min(SIEVE_BITS, 4 + len(self.table.keys[-1]).bit_length())
        self.sieve = np.zeros(2**bits, dtype=bool)
        self.sieve[self.table.keys[-1] & (2**bits - 1)] = True

    def _meetings(self, keys: np.ndarray) -> Iterator[tuple[int, int]]:
        """The places, in `keys` and among the table's longest, of those that both have."""
        likely = np.flatnonzero(self.sieve[keys & (len(self.sieve) - 1)])
        places = places_in(self.table.keys[-1], keys[likely])
        return zip(likely[places >= 0].tolist(), places[places >= 0].tolist(), strict=True)

    def _candidates(self, back: Ball) -> Iterator[list[int]]:
        """Circuits, shortest first. Each step adds one gate to all that was ruled out before."""
        table, count = self.table, len(self.moves.gates)
        for length, known in enumerate(table.keys):
            if (place := places_in(known, back.keys[0])[0]) >= 0:
                yield table.gates_to(length, place)[::-1]
        while table.next_work and back.next_work:
            spent = self.calls >= self.search_work
            worth = self.search_work if back.next_work > self.search_work else back.next_work
            if table.next_work <= self.table_work and (
                spent or table.next_work <= SHARED_WORTH * worth
            ):
                table.grow(list(table.next_keys()))
                self._sift()
                for own, place in self._meetings(back.keys[-1]):
                    ahead = table.gates_to(len(table.origins), place)[::-1]
                    yield ahead + back.gates_to(len(back.origins), own)
                continue
            parts, done = [], 0
            for keys in back.next_keys():
                if self.calls >= self.search_work:
                    return
                self.calls += len(keys)
                for own, place in self._meetings(keys):
                    parent, gate = divmod(done + own, count)
                    ahead = table.gates_to(len(table.origins), place)[::-1]
                    yield [*ahead, gate, *back.gates_to(len(back.origins), parent)]
                parts += [keys] if self.calls + back.next_work - done < self.search_work else []
                done += len(keys)
            if done != sum(map(len, parts)):  # no work is left for a further length
                return
            back.grow(parts)

    def shortest(self, target: np.ndarray) -> tuple[Circuit | None, int]:
        """None if there is none within the limits. The calls are the lookups for this target."""
        matrix, self.calls = self.moves.left_to_make(target), 1
        if not self.moves.gates or np.linalg.norm(matrix) ** 2 < SAME * len(matrix):
            return None, self.calls  # real gates make nothing complex
        back = Ball(matrix @ self.vector, self.moves.matrices.conj().mT, self.probes)
        for gates in self._candidates(back):
            circuit = self.family.opening + tuple(self.moves.gates[gate] for gate in gates)
            if fidelity(GOAL.outcomes([circuit], self.family.qubits)[0], target) > SAME:
                return circuit, self.calls
        return None, self.calls


def proposer(
    language: str, family: Family, table_millions: float, search_millions: float
) -> Propose:
    @cache
    def search(gate_set: GateSet) -> Search:
        return Search(family.within(gate_set), 1e6 * table_millions, 1e6 * search_millions)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuit, calls = search(tuple(target.allowed_gates or family.gates)).shortest(target.exact)
        return [(render(circuit or family.opening, family.qubits, language), calls)]

    return propose
