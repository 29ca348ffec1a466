"""Dicke states from a tree of binary counters, at about one CNOT for each free angle.

Bärtschi and Eidenbenz (arXiv:2207.09998) share out the ones along a tree too, but count in unary.
The tree's shape is chosen here, from the smallest groups up.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ketsmith.states.kinds import Dicke
from ketsmith.synthesis.dicke.counters import adder, leaf, merged, weights_of, width_of
from ketsmith.synthesis.operations import Operations, cnot_depth, cnots, inverse, moved
from ketsmith.synthesis.task import Aim

LEAF_SIZES = (1, 2, 3)
TRIED_UP_TO = 16  # qubits; on more, the cost of a merge is estimated and not found by building it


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
