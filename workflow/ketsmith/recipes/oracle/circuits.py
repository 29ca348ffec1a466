"""The oracle: one canonical circuit for each state, by a rule that is mostly smooth in the state.

Qubit by qubit, from the highest, RY rotations split the magnitudes and RZ rotations the phases,
each multiplexed by the qubits above (Möttönen et al., 2005). Mirroring the second multiplexer
cancels two CNOTs, which leaves 2^(n+1) − 2n − 2 of them.
"""

from fractions import Fraction

import numpy as np

from ketsmith.quantum.angles import pi_text
from ketsmith.quantum.gates import Circuit, Gate
from ketsmith.quantum.vectors import qubit_count

STEPS_PER_PI = 16
NEGLIGIBLE = 0.03  # an amplitude this small is as good as 0, and its phase is noise
# Phase differences of exactly π are common, so the cut of the branch lies just beyond.
BRANCH_CUT = -np.pi + 0.2


def _gray(index: int) -> int:
    return index ^ index >> 1


def _multiplexer(name: str, target: int, angles: np.ndarray) -> list[Gate]:
    """Rotate `target` by angles[value of the qubits above it], less the closing CNOT."""
    gates = []
    for index in range(len(angles)):
        if index:
            changed = (_gray(index) ^ _gray(index - 1)).bit_length()
            gates.append(Gate("cx", (target + changed, target)))
        signs = [(-1) ** (_gray(index) & value).bit_count() for value in range(len(angles))]
        steps = round(float(np.mean(signs * angles)) / np.pi * STEPS_PER_PI + 1e-6)
        steps = STEPS_PER_PI - (STEPS_PER_PI - steps) % (2 * STEPS_PER_PI)  # into (−π, π]
        gates.append(Gate(name, (target,), pi_text(Fraction(steps, STEPS_PER_PI))))
    return gates


def oracle_circuit(state: np.ndarray) -> Circuit:
    gates: list[Gate] = []
    size, phase = np.abs(state), np.angle(state)
    for target in range(qubit_count(state)):
        (low, high), (low_phase, high_phase) = size.reshape(-1, 2).T, phase.reshape(-1, 2).T
        size = np.hypot(low, high)
        split = np.where(size > NEGLIGIBLE, 2 * np.arctan2(high, low), 0)
        turn = (high_phase - low_phase - BRANCH_CUT) % (2 * np.pi) + BRANCH_CUT
        turn[np.minimum(low, high) < NEGLIGIBLE] = 0
        phase = np.where(low >= high, low_phase + turn / 2, high_phase - turn / 2)
        gates = _multiplexer("ry", target, split) + _multiplexer("rz", target, turn)[::-1] + gates
    # The highest qubit only controls, so its RZ can come last, once the rest is decided.
    return (gates[0], *gates[2:], gates[1])
