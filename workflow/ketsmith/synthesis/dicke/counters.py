"""Binary counters for groups of a Dicke state's qubits.

Any group is symmetric, so all that it holds is its number of ones, which fits in a register of few
qubits (Plesch and Bužek, arXiv:0907.1764). The operations here run backwards: two groups merge when
one's register is added to the other's, and then rotated to zero.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from ketsmith.states.kinds import Dicke
from ketsmith.synthesis.operations import NOT, Operation, Operations, inverse
from ketsmith.synthesis.real_gates import angle_of, fork, margolus, multiplexed, ry

Gate = tuple[int, ...]  # a CNOT or Margolus's Toffoli gate, the target last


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


def adder(addend: list[int], total: list[int], spare: list[int], carry: list[int]) -> list[Gate]:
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
