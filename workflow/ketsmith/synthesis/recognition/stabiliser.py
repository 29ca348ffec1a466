"""Finds the stabiliser state that a list of amplitudes rounds to.

Such a state is even on an affine subspace, and its phases are i to the power of a quadratic form
(Dehaene and De Moor, quant-ph/0304125). Every amplitude has a vote on each coefficient of the form.
"""

import numpy as np

from ketsmith.quantum.bit_sets import unpacked
from ketsmith.states.kinds import SparseState, Stabilisers, qubits_of

WITHIN = 0.1  # the largest infidelity that counts as near
QUARTER_TURNS = np.array([1, 1j, -1, -1j])


def _dimension(descending: np.ndarray) -> int | None:
    """Of the support that fits these magnitudes best, if it would be near with perfect phases."""
    sizes = 1 << np.arange((len(descending) - 1).bit_length() + 1)
    fidelities = np.cumsum(descending)[np.minimum(sizes, len(descending)) - 1] ** 2 / sizes
    return int(fidelities.argmax()) if fidelities.max() >= 1 - WITHIN else None


def _subspace(heaviest: np.ndarray, dimension: int) -> tuple[int, list[int]]:
    """An origin and directions. The top bit of a direction is set in none of the others."""
    origin, rest = int(heaviest[0]), heaviest ^ heaviest[0]
    directions: list[int] = []
    for _ in range(dimension):
        rest = rest[rest != 0]
        new = int(rest[0])
        rest, origin = np.minimum(rest, rest ^ new), min(origin, origin ^ new)
        directions = [*(min(old, old ^ new) for old in directions), new]
    return origin, sorted(directions)


def _phases(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The form and the phases it gives: quarter turns on the diagonal, signs of pairs off it."""
    dimension = len(values).bit_length() - 1
    form, steps = np.zeros((dimension, dimension), int), []
    for top in reversed(range(dimension)):
        without, with_top = values.reshape(2, -1)
        ratios = with_top * without.conj()
        for bit in reversed(range(top)):
            low, high = ratios.reshape(2, -1)
            form[top, bit] = form[bit, top] = np.vdot(low, high).real < 0
            ratios = low - high if form[top, bit] else low + high
        form[top, top] = (ratios[0] * QUARTER_TURNS.conj()).real.argmax()
        step = QUARTER_TURNS[form[top, top], None]
        for flips in form[top, :top]:
            step = np.concatenate([step, -step if flips else step])
        values = without + with_top * step.conj()
        steps.append(step)
    phases = np.ones(1, complex)
    for step in reversed(steps):
        phases = np.concatenate([phases, phases * step])
    return form, phases


def _stabilisers(qubits: int, origin: int, directions: list[int], form: np.ndarray) -> Stabilisers:
    bits = unpacked([origin, *directions], qubits)
    free = np.array([direction.bit_length() - 1 for direction in directions], int)
    x, z, negative = np.zeros((qubits, qubits), bool), np.eye(qubits, dtype=bool), bits[0]
    x[free] = bits[1:]
    z[:, free] = bits[1:].T
    z[free[:, None], free] = form % 2
    negative[free] = form.diagonal() >= 2
    return Stabilisers(x, z, negative)


def nearby_stabilisers(state: np.ndarray | SparseState) -> tuple[Stabilisers, float] | None:
    """The stabiliser state and its infidelity, or None if the amplitudes round to none."""
    amplitudes = state if isinstance(state, np.ndarray) else state.amplitudes
    magnitudes = np.abs(amplitudes)
    dimension = _dimension(np.sort(magnitudes)[::-1])
    if dimension is None:
        return None
    # More than half of a subspace spans it, and the heaviest terms are the least noisy.
    heaviest = np.argsort(-magnitudes, kind="stable")[: 2**dimension // 2 + 1]
    if isinstance(state, SparseState):
        heaviest = np.array(state.indices, object)[heaviest]
    origin, directions = _subspace(heaviest, dimension)
    support = np.array([origin], heaviest.dtype)
    for direction in directions:
        support = np.concatenate([support, support ^ direction])
    if isinstance(state, SparseState):
        place = {index: term for term, index in enumerate(state.indices)}
        support = np.array([place.get(index, -1) for index in support])
    outside = np.append(amplitudes, 0j)  # the last stands for every term that is absent
    values = outside[support]
    outside[support] = 0
    form, phases = _phases(values)
    residue = values - phases * np.mean(values * phases.conj())
    infidelity = float(np.vdot(residue, residue).real + np.vdot(outside, outside).real)
    if infidelity > WITHIN:
        return None
    return _stabilisers(qubits_of(state), origin, directions, form), infidelity
