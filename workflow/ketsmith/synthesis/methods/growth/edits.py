"""Where more CZs would help a draft most, and which it would miss least.

New ones are judged by the fidelity's slope. They go in so that they do nothing at first: two in a
row cancel, and so does one alone on a qubit that is still |0>. The gates around them are turned to
the axes along which the slope is steepest. One-qubit gates take the place of those that go.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.simulator import PAULI
from ketsmith.synthesis.methods.growth.contraction import Bonds, Contraction, by_pair
from ketsmith.synthesis.methods.growth.draft import Draft, Pair

WIDEST = 2**14
DEEPER = 0.03  # what a gain is worth if it deepens a circuit that should be shallow
_PAULIS = np.array([PAULI[axis] for axis in "xyz"])
_PRODUCTS = np.array([np.kron(one, other) for one, other in product(_PAULIS, repeat=2)])

SWEEPS = 3


class Place(NamedTuple):
    pair: Pair
    slots: tuple[int, int]  # those that it follows
    after: int  # this many CZs


class Insertion(NamedTuple):
    gain: float  # the squared slope, for each CZ
    place: Place
    czs: int
    axes: tuple[np.ndarray | None, np.ndarray | None]  # None for a qubit that is left in |0>


def _scan(
    draft: Draft, contraction: Contraction, pairs: Collection[Pair]
) -> tuple[list[Place], np.ndarray]:
    """Every place, with the slope [place, Pauli, Pauli] of a turn about a product of Paulis."""
    found = contraction.run(draft.gates, keep=True)
    latest, after, places, environments = list(range(draft.qubits)), 0, [], []
    for step, made, awaited in zip(contraction.steps, found.made, found.awaited, strict=True):
        touched: tuple[int, ...] = (step.number,) if step.kind == "open" else ()
        if step.kind == "block":
            touched, after = contraction.pairs[step.number], contraction.blocks[step.number][-1] + 1
            latest[touched[0]], latest[touched[1]] = draft.after(after - 1)
        others = range(step.lowest, step.highest + 1)
        for pair in sorted({(max(a, b), min(a, b)) for a in touched for b in others}):
            if pair in pairs:
                shape = contraction.shape(pair, step.lowest, step.highest)
                environments.append((by_pair(awaited, shape) @ by_pair(made, shape).mT).sum(0))
                places.append(Place(pair, (latest[pair[0]], latest[pair[1]]), after))
    slopes = np.einsum("pab,kab->kp", _PRODUCTS, np.reshape(environments, (-1, 4, 4)))
    return places, (slopes / found.overlap).imag.reshape(-1, 3, 3)


def _insertions(draft: Draft, places: list[Place], slopes: np.ndarray) -> Iterator[Insertion]:
    if draft.is_real:  # just one of the two Paulis is Y, so each qubit has one axis to choose
        high, low = slopes[:, :, 1], slopes[:, 1, :]
        alone = [np.sum(low**2, axis=1), np.sum(high**2, axis=1)]
        double, second_high = (alone[0] + alone[1]) / 2, high
    else:
        left, values, right = np.linalg.svd(slopes)
        high, second_high, low = left[:, :, 0], left[:, :, 1], right[:, 0]
        alone, double = [values[:, 0] ** 2] * 2, np.sum(values[:, :2] ** 2, axis=1) / 2
    for k, place in enumerate(places):
        if place.slots[0] < draft.qubits:
            yield Insertion(alone[0][k], place, 1, (None, low[k]))
        if place.slots[1] < draft.qubits:
            yield Insertion(alone[1][k], place, 1, (high[k], None))
        if min(place.slots) >= draft.qubits:
            yield Insertion(double[k], place, 2, (second_high[k], low[k]))


def _depths(draft: Draft) -> tuple[list[int], list[int]]:
    """For each slot, the layers of CZs before it and after it."""
    before, after = [0] * len(draft.bases), [0] * len(draft.bases)
    ends = [(slots, draft.after(step)) for step, slots in enumerate(draft.slots.before.tolist())]
    for earlier, (one, other) in ends:
        before[one] = before[other] = 1 + max(before[slot] for slot in earlier)
    for (one, other), later in reversed(ends):
        after[one] = after[other] = 1 + max(after[slot] for slot in later)
    return before, after


def best_insertions(
    draft: Draft, target: Bonds, pairs: Collection[Pair], shallow: bool
) -> tuple[list[Insertion], float]:
    """The best first, and the work that it took to find them."""
    margin = max(high - low for high, low in pairs)
    while (contraction := Contraction(draft, target, margin)).widest > WIDEST and margin > 1:
        margin = margin * 2 // 3
    places, slopes = _scan(draft, contraction, pairs)
    before, after = _depths(draft)
    depth = max(before)

    def worth(insertion: Insertion) -> float:
        one, other = insertion.place.slots
        through = max(before[one], before[other]) + insertion.czs + max(after[one], after[other])
        return insertion.gain * (DEEPER if shallow and through > depth else 1)

    work = contraction.work * (2 + len(places) / len(contraction.steps))
    return sorted(_insertions(draft, places, slopes), key=worth, reverse=True), work


def _frame(axis: np.ndarray, real: bool) -> np.ndarray:
    """A gate that takes Z to the axis."""
    pauli = np.tensordot(axis, _PAULIS, 1)
    return np.linalg.eigh(-pauli.real if real else -pauli)[1]


def inserted(draft: Draft, insertions: list[Insertion]) -> Draft:
    """The same state from more CZs. No two insertions may share a qubit."""
    gates, bases, pairs = draft.gates, list(draft.bases), []
    keys = [(step + 1, 0) for step in range(len(draft.pairs))]
    for _, place, count, axes in insertions:
        frames = [
            gates[slot] if axis is None else _frame(axis, draft.is_real)
            for slot, axis in zip(place.slots, axes, strict=True)
        ]
        for slot, frame in zip(place.slots, frames, strict=True):
            bases[slot] = frame.conj().T @ bases[slot]
        bases += [np.eye(2)] * (2 * count - 2) + frames
        pairs += [place.pair] * count
        keys += [(place.after, 1)] * count
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return draft.extended(pairs, np.array(bases)).rearranged(order)


class Removal(NamedTuple):
    harm: float  # to the loss, for each CZ, before anything is fitted again
    steps: list[int]  # one CZ, or two in a row
    gates: tuple[np.ndarray, np.ndarray]


def _best_gates(environments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unitaries that make the most of these environments, and the overlaps that they reach."""
    left, values, right = np.linalg.svd(environments.conj())
    return left @ right, values.sum(axis=1)


def best_removals(draft: Draft, target: Bonds) -> tuple[list[Removal], float]:
    """The best first, and the work that it took to find them."""
    contraction = Contraction(draft, target)
    found, doubles = contraction.run(draft.gates), contraction.seconds >= 0
    steps = [[k] for k in range(len(draft.pairs))] + [b for b in contraction.blocks if b[1:]]
    both = np.concatenate([found.of_steps, found.of_blocks[doubles]]).reshape(-1, 2, 2, 2, 2)
    leading = np.linalg.svd(both.transpose(0, 1, 3, 2, 4).reshape(-1, 4, 4))[2][:, 0]
    low, _ = _best_gates(leading.reshape(-1, 2, 2))
    for _ in range(SWEEPS):
        high, _ = _best_gates(np.einsum("kabcd,kbd->kac", both, low))
        low, overlaps = _best_gates(np.einsum("kabcd,kac->kbd", both, high))
    harms = 2 * np.log(abs(found.overlap) / np.maximum(overlaps, 1e-100))
    removals = (Removal(harms[k] / len(s), s, (high[k], low[k])) for k, s in enumerate(steps))
    return sorted(removals, key=lambda removal: removal.harm), 5 * contraction.work


def removed(draft: Draft, removal: Removal) -> Draft:
    bases = draft.bases.copy()
    for slot, gate in zip(draft.slots.before[removal.steps[0]], removal.gates, strict=True):
        bases[slot] = gate @ bases[slot]
    kept = [step for step in range(len(draft.pairs)) if step not in removal.steps]
    return replace(draft, bases=bases).rearranged(kept)
