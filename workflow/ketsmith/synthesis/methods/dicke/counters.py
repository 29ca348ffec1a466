"""Dicke states from a tree of binary counters, at about one CNOT for each free angle.

Bärtschi and Eidenbenz (arXiv:2207.09998) share out the ones along a tree too, but count in unary.
The tree's shape is chosen here, from the smallest groups up.

Any group is symmetric, so all that it holds is its number of ones, which fits in a register of few
qubits (Plesch and Bužek, arXiv:0907.1764). A group's operations run backwards: two groups merge
when one's register is added to the other's, and then rotated to zero.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from ketsmith.states.kinds import Dicke
from ketsmith.synthesis.operations import (
    NOT,
    Operation,
    Operations,
    cnot_depth,
    cnots,
    inverse,
    moved,
)
from ketsmith.synthesis.problem import Aim
from ketsmith.synthesis.real_gates import angle_of, fork, margolus, multiplexed, ry

Toggle = tuple[int, ...]  # a CNOT or Margolus's Toffoli gate, the target last

LEAF_SIZES = (1, 2, 3)
TRIED_UP_TO = 16  # qubits; on more, the cost of a merge is estimated and not found by building it


@dataclass(frozen=True)
class Group:
    """After its two parts' operations, its own leave the number of ones in `register`."""

    operations: Operations
    register: list[int]  # the lowest bit first; every other qubit is left in |0>
    codes: dict[int, int]  # for each number of ones: that plus a constant, modulo the register
    signs: dict[int, float]


def weights_of(state: Dicke, size: int) -> range:
    """The numbers of ones that so many of the qubits can hold."""
    return range(max(0, size + state.ones - state.qubits), min(size, state.ones) + 1)


def width_of(weights: range) -> int:
    return (len(weights) - 1).bit_length()


def leaf(size: int) -> Group:
    """One, two or three qubits, in 0, 2 or 5 CNOTs."""
    if size == 1:
        return Group([], [0], {0: 0, 1: 1}, dict.fromkeys(range(2), 1.0))
    if size == 2:
        spread = [ry(np.pi / 4, 1), Operation((0, 1)), ry(-np.pi / 4, 1), Operation((1, 0))]
        return Group(inverse(spread), [0, 1], {0: 0, 1: 1, 2: 2}, dict.fromkeys(range(3), 1.0))
    # Three bits are their parity and two differences: 00 if all agree, or else any other pair.
    spread = [Operation((0,), NOT), Operation((1,), NOT), *fork(1, 2, 0, angle_of(2 / 3))]
    spread += [ry(-np.pi / 4, 1), Operation((2, 1)), ry(np.pi / 4, 1)]
    spread += [Operation((1, 0)), Operation((0, 2)), Operation((2, 1))]
    return Group(inverse(spread), [0, 1], {0: 3, 1: 0, 2: 1, 3: 2}, dict.fromkeys(range(4), 1.0))


def adder(addend: list[int], total: list[int], spare: list[int], carry: list[int]) -> list[Toggle]:
    """A ripple of carries (Cuccaro et al., quant-ph/0410184), modulo the size of `total`."""
    inputs = addend[:1] + carry
    if len(total) < 2:
        return [(bit, low) for bit in inputs for low in total]
    low, higher = total[0], total[1:]
    if len(inputs) == 1:
        held = higher[0] if len(higher) == 1 else spare[0]
        both = (inputs[0], low, held)
        if len(higher) == 1:
            return [both, *adder(addend[1:], higher, spare, []), (inputs[0], low)]
        return [both, *adder(addend[1:], higher, spare[1:], [held]), both, (inputs[0], low)]
    bit, carried = inputs
    if len(higher) == 1:
        rest = [(carried, low, higher[0]), *adder(addend[1:], higher, spare, [bit])]
    else:
        rest = [(carried, low, bit), *adder(addend[1:], higher, spare, [bit]), (carried, low, bit)]
    return [(bit, low), (bit, carried), *rest, (bit, carried), (carried, low)]


def merged(state: Dicke, sizes: tuple[int, int], parts: tuple[Group, Group]) -> Group:
    """The second part is added to the first. Each way to share the ones is followed as a row."""
    size, weights = sum(sizes), weights_of(state, sum(sizes))
    rows = [(w - b, b) for w in weights for b in weights_of(state, sizes[1])]
    rows = [(a, b) for a, b in rows if a in weights_of(state, sizes[0])]
    ones = np.sum(rows, axis=1)
    shares = [comb(sizes[0], a) * comb(sizes[1], b) / comb(size, a + b) for a, b in rows]
    amplitudes = np.sqrt(shares) * [parts[0].signs[a] * parts[1].signs[b] for a, b in rows]
    registers = [parts[0].register, [sizes[0] + qubit for qubit in parts[1].register]]
    used, width = registers[0] + registers[1], width_of(weights)
    spare = [qubit for qubit in range(min(size, len(used) + 2 * width)) if qubit not in used]
    bits = dict.fromkeys(spare, np.zeros(len(rows), dtype=int))
    operations: Operations = []
    for part, register, counts in zip(parts, registers, np.transpose(rows), strict=True):
        codes = np.array([part.codes[count] for count in counts])
        if width > 2 and part.codes.get(0):  # a leaf of three is one short, modulo four
            operations += [Operation(tuple(register)), Operation((register[0],), NOT)]
            codes = counts
        bits |= {qubit: codes >> place & 1 for place, qubit in enumerate(register)}

    total = (registers[0] + spare)[:width]
    for gate in adder(registers[1], total, [q for q in spare if q not in total], []):
        *controls, target = gate
        if len(controls) == 2:
            amplitudes *= 1 - 2 * (bits[gate[0]] & ~bits[gate[1]] & bits[target])
        operations += margolus(*gate) if len(controls) == 2 else [Operation(gate)]
        bits[target] = bits[target] ^ bits[controls[0]] & bits[controls[-1]]

    unwanted = registers[0][width:] + registers[1]
    while unwanted:
        target = unwanted.pop(0)
        controls = total + unwanted
        patterns = sum((bits[q] << place for place, q in enumerate(controls)), 0 * ones)
        distinct, first, pattern_of = np.unique(patterns, return_index=True, return_inverse=True)
        zero, one = (np.bincount(pattern_of, amplitudes * (bits[target] == b)) for b in (0, 1))
        halves = np.where(zero == 0, np.pi / 2, -np.arctan2(one * np.sign(zero), np.abs(zero)))
        table = distinct >> np.arange(len(controls))[:, None] & 1
        operations += multiplexed(controls, table, 2 * halves, target)
        amplitudes = np.cos(halves) * zero - np.sin(halves) * one
        bits, ones = {qubit: bits[qubit][first] for qubit in controls}, ones[first]
    codes = sum((bits[qubit] << place for place, qubit in enumerate(total)), 0 * ones)
    return Group(
        operations,
        total,
        dict(zip(ones.tolist(), codes.tolist(), strict=True)),
        dict(zip(ones.tolist(), np.sign(amplitudes).tolist(), strict=True)),
    )


class Plan(NamedTuple):
    cnots: int
    depth: int
    added: int  # the size of the part that is added to the other, or 0 for a leaf


@lru_cache(maxsize=4096)
def _estimated_cnots(whole: range, kept: range, added: range) -> int:
    """The adder's, and one for each pattern that a rotation tells apart."""
    width, wires = width_of(whole), list(range(width_of(whole)))
    gates = adder(wires[: width_of(added)], wires, wires, [])
    count, ones = sum(3 if len(gate) == 3 else 1 for gate in gates), np.array(whole)
    least, most = np.maximum(added[0], ones - kept[-1]), np.minimum(added[-1], ones - kept[0])
    for place in range(width, width_of(kept)):
        count += min(int(np.sum(most - least + 1)) - 1, 2**place + (place > 0) * 4**width)
    for place in range(1, width_of(added) + 1):
        count += int(np.sum((most >> place) - (least >> place) + 1)) - 1
    return count


def _splits(size: int, widths: list[int], is_thorough: bool) -> Iterator[tuple[int, int]]:
    """The sizes of two parts that leave room for both registers and the carries."""
    promising = {1, 2, 3, 6, 7, *range(size // 2 - 3, size // 2 + 1)}
    for added in range(1, size) if is_thorough else sorted(promising):
        if is_thorough or 0 < added <= size // 2:
            carries = (widths[size] > 2) + max(0, widths[size] - 2 - widths[added])
            if max(widths[size], widths[size - added]) + widths[added] + carries <= size:
                yield size - added, added


def _plans(state: Dicke, aim: Aim) -> dict[int, Plan]:
    """For each size of group that can be made."""
    groups = {size: leaf(size) for size in LEAF_SIZES}
    counts = {size: cnots(group.operations) for size, group in groups.items()}
    plans = {size: Plan(count, count, 0) for size, count in counts.items()}
    weights = [weights_of(state, size) for size in range(state.qubits + 1)]
    widths, is_thorough = list(map(width_of, weights)), state.qubits <= TRIED_UP_TO
    for size in range(max(LEAF_SIZES) + 1, state.qubits + 1):
        options, built = [], {}
        for kept, added in _splits(size, widths, is_thorough):
            if kept not in plans or added not in plans:
                continue
            if is_thorough:
                built[added] = merged(state, (kept, added), (groups[kept], groups[added]))
                count, depth = cnots(built[added].operations), cnot_depth(built[added].operations)
            else:
                count = _estimated_cnots(weights[size], weights[kept], weights[added])
                count = depth = count + (widths[size] > 2) * (kept, added).count(3)
            a, b = plans[kept], plans[added]
            options.append(Plan(count + a.cnots + b.cnots, depth + max(a.depth, b.depth), added))
        if options:
            plans[size] = min(options, key=lambda plan: (plan.depth * (aim == "depth"), plan))
            if is_thorough:
                groups[size] = built[plans[size].added]
    return plans


def counter_tree(state: Dicke, aim: Aim, expired: Callable[[], bool]) -> Operations | None:
    """For 2 ≤ ones ≤ qubits / 2. None if time ran out."""
    plans = _plans(state, aim)
    places, waiting = [], [(0, state.qubits)]  # each group's first qubit and size
    while waiting:  # depth first, so that a simulator has few registers to hold at once
        start, size = waiting.pop()
        places.append((start, size))
        if added := plans[size].added:
            waiting += [(start, size - added), (start + size - added, added)]
    groups = {size: leaf(size) for size in LEAF_SIZES}
    for size in sorted({size for _, size in places} - set(LEAF_SIZES)):
        if expired():
            return None
        added = plans[size].added
        groups[size] = merged(state, (size - added, added), (groups[size - added], groups[added]))
    spreads = {size: inverse(group.operations) for size, group in groups.items()}
    return [
        operation
        for start, size in places
        for operation in moved(spreads[size], range(start, start + size))
    ]
