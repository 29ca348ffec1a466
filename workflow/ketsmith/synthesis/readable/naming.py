"""A list of matrices and CNOTs as a circuit of few, named gates, in linear time.

First, Z rotations pass through controls and X rotations through targets, where that reads better.
With each CNOT written as a CZ, both are Z rotations, which move between the φ of one slot and the
λ of the next. Each such link has six turns worth trying, and the best choice for a whole wire is a
shortest path.
"""

from functools import cache, reduce

import numpy as np
from qiskit import QuantumCircuit

from ketsmith.synthesis.operations import Operations
from ketsmith.synthesis.readable.euler import (
    KINDS,
    as_angles,
    from_angles,
    kinds_of,
    snapped,
    wrapped,
)
from ketsmith.synthesis.readable.spelling import (
    Spelling,
    Vocabulary,
    entries_of,
    prices_of,
    spellings,
    vocabulary_of,
)
from ketsmith.synthesis.slots import FRAMES, Slots, as_slots

ON_ZERO = 2  # beside "follows a control" and "follows a target"
MOVING = 0.01  # the price of a turn, so that a tie leaves the gates where they are

SNAPPED_WITHIN = 1e-9
# Rounding moves a slot by at most ten times its tolerance. Even if all those moves add up, the
# state moves by 1e-6, which is an infidelity of 1e-12.
SNAPPED_IN_ALL = 1e-7
_TAKES = {"u": slice(3), "rx": slice(1), "ry": slice(1), "rz": slice(2, 3)}


@cache
def _prices(vocabulary: Vocabulary) -> np.ndarray:
    """[entering, leaving, θ, φ, λ] of a slot between CZs, by an example of each kind of angle."""
    examples = ([*np.arange(KINDS - 1) * np.pi / 4, odd] for odd in (0.3, 0.5, 1.1))
    matrices = from_angles(np.stack(np.meshgrid(*examples, indexing="ij"), axis=-1))
    framed = [[out @ matrices @ FRAMES[entering] for out in FRAMES] for entering in (0, 1, 0)]
    on_zero = (np.arange(3) == ON_ZERO).reshape(3, 1, 1, 1, 1)
    return prices_of(np.array(framed), on_zero, vocabulary, 1e-9).astype(float)


def _cheapest_path(costs: np.ndarray) -> np.ndarray:
    """A choice for each end of each step of costs[from, to, step]. Steps are joined in pairs."""
    choices, _, steps = costs.shape
    if steps == 1:
        return np.array(divmod(costs.argmin(), choices))
    paired = steps // 2 * 2
    first, second = costs[..., :paired:2].copy(), costs[..., 1::2].copy()
    joined = reduce(np.minimum, (first[:, via, None] + second[via] for via in range(choices)))
    outer = _cheapest_path(np.concatenate([joined, costs[..., paired:]], axis=-1))
    path, pair = np.empty(steps + 1, dtype=int), np.arange(steps // 2)
    path[::2], path[-1] = outer[: len(pair) + 1], outer[-1]
    path[1:paired:2] = (first[outer[pair], :, pair].T + second[:, outer[pair + 1], pair]).argmin(0)
    return path


def _empty(angles: np.ndarray, hollow: np.ndarray) -> np.ndarray:
    """Leave only I or X in hollow slots. Gives the sign with which a turn reaches each slot."""
    flips, lams, signs = (angles[:, 0] > 1).tolist(), angles[:, 2].tolist(), [1] * len(angles)
    for slot in np.flatnonzero(hollow).tolist():
        sign, kept = (-1, np.pi) if flips[slot] else (1, 0.0)
        lams[slot + 1] = (lams[slot + 1] + sign * (lams[slot] - kept)) % (2 * np.pi)
        lams[slot], signs[slot + 1] = kept, sign * signs[slot]
    angles[:, 2] = lams
    return np.array(signs)


def _turned(
    angles: np.ndarray, signs: np.ndarray, frames: np.ndarray, prices: np.ndarray, within: float
) -> np.ndarray:
    """The slots are those of all wires, one wire after another. No turn passes between wires."""
    theta, phi, lam = angles.T
    clearing = np.array([np.zeros_like(phi), np.roll(phi, 1), -signs * lam])
    turns = np.concatenate([clearing, clearing + np.pi]) * (frames[0] != ON_ZERO)
    phis, lams = phi - np.roll(turns, -1, axis=1), lam + signs * turns
    rows = np.ravel_multi_index((*frames, kinds_of(theta, within), 0, 0), prices.shape)
    costs = prices.take(rows + KINDS * kinds_of(phis, within) + kinds_of(lams, within)[:, None])
    costs[1:] += MOVING
    path, slot = _cheapest_path(costs), np.arange(len(angles))
    return np.stack([theta, phis[path[1:], slot], lams[path[:-1], slot]], axis=-1)


def with_rotations_passed(slots: Slots, vocabulary: Vocabulary, within: float) -> np.ndarray:
    """New matrices for the slots. A wire that would read no better keeps its own."""
    wires, on_zero = slots.wires, slots.on_zero
    order = np.argsort(wires, kind="stable")
    entering, leaving = slots.targets()
    frames = np.array([np.where(on_zero, ON_ZERO, entering), leaving])[:, order]
    angles = as_angles(slots.reframed(slots.matrices), within)[order]

    # A Z rotation passes right through a slot that does not tilt Z, or turns it over.
    inner = ~on_zero[order] & ~np.roll(on_zero[order], -1)
    hollow = inner & np.isin(angles[:, 0], (0, np.pi))
    signs, solid = _empty(angles, hollow), ~hollow
    angles[solid] = _turned(
        angles[solid], signs[solid], frames[:, solid], _prices(vocabulary), within
    )

    passed = slots.reframed(from_angles(angles[np.argsort(order)]))
    old, new = (prices_of(m, on_zero, vocabulary, within) for m in (slots.matrices, passed))
    better = np.bincount(wires, new - old) < 0
    return np.where(better[wires, None, None], passed, slots.matrices)


def _spelt(slots: Slots, within: float) -> tuple[list[Spelling], list[list[float]]]:
    """Each slot's gates, and the angles that they take."""
    angles, on_zero = as_angles(slots.matrices, within), slots.on_zero
    vocabulary = vocabulary_of(angles, on_zero, within)
    table, entries = spellings(vocabulary)[0], entries_of(angles, on_zero, vocabulary, within)
    angles[on_zero, 2] = entries[on_zero] % KINDS * np.pi / 4
    mirrored = np.array([spelling.mirrored for spelling in table])[entries]
    angles[mirrored] = angles[mirrored] * (-1, 1, 1) + (0, np.pi, np.pi)
    return [table[entry] for entry in entries.tolist()], snapped(wrapped(angles), within).tolist()


def _built(slots: Slots, within: float) -> QuantumCircuit:
    circuit, wires = QuantumCircuit(slots.qubits), slots.wires.tolist()
    controls = range(slots.qubits, len(wires), 2)
    for slot, (spelling, angles) in enumerate(zip(*_spelt(slots, within), strict=True)):
        if slot in controls:
            circuit.cx(wires[slot], wires[slot + 1])
        for name in spelling.names:
            getattr(circuit, name)(*angles[_TAKES.get(name, slice(0))], wires[slot])
    return circuit


def named_circuit(operations: Operations, qubits: int) -> QuantumCircuit:
    """The same state from |0...0>, up to a global phase, and by the same CNOTs."""
    slots = as_slots(operations, qubits)
    within = min(SNAPPED_WITHIN, SNAPPED_IN_ALL / len(slots.matrices))
    vocabulary = vocabulary_of(as_angles(slots.matrices, within), slots.on_zero, within)
    passed = with_rotations_passed(slots, vocabulary, within)
    return _built(slots._replace(matrices=passed), within)
