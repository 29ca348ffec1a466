"""The two forms of a stabiliser state, by which it is recognised and split.

Its amplitudes are even on an affine subspace, and its phases are i to the power of a quadratic form
(Dehaene and De Moor, quant-ph/0304125). It is also a graph state in some basis for each qubit (Van
den Nest, Dehaene and De Moor, quant-ph/0308151).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ketsmith.quantum.bit_sets import packed, unpacked
from ketsmith.states.kinds import SparseState, Stabilisers, qubits_of
from ketsmith.synthesis.coupling import as_graph
from ketsmith.synthesis.problem import NEAR, Amplitudes

QUARTER_TURNS = np.array([1, 1j, -1, -1j])

X, Z, Y = 1, 2, 3  # up to a phase, the product of two Paulis is their exclusive or


def _dimension(descending: np.ndarray) -> int | None:
    """Of the support that fits these magnitudes best, if it would be near with perfect phases."""
    sizes = 1 << np.arange((len(descending) - 1).bit_length() + 1)
    fidelities = np.cumsum(descending)[np.minimum(sizes, len(descending)) - 1] ** 2 / sizes
    return int(fidelities.argmax()) if fidelities.max() >= 1 - NEAR else None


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


def nearby_stabilisers(state: Amplitudes) -> tuple[Stabilisers, float] | None:
    """The stabiliser state and its infidelity, or None if the amplitudes round to none.

    Every amplitude has a vote on each coefficient of the quadratic form.
    """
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
    if infidelity > NEAR:
        return None
    return _stabilisers(qubits_of(state), origin, directions, form), infidelity


def echelon(rows: Iterable[int]) -> dict[int, int]:
    """A basis of the same space over GF(2), by the top bit of each row. A row is one integer."""
    basis: dict[int, int] = {}
    for row in rows:
        while (top := row.bit_length() - 1) in basis:
            row ^= basis[top]
        if row:
            basis[top] = row
    return basis


def solved(square: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The inverse of `square`, times `right`, over GF(2)."""
    width = right.shape[1]
    basis = echelon(packed(np.hstack([right, square])))
    rows: list[int] = []
    for column in range(len(square)):
        row = basis[width + column] ^ 1 << width + column
        while (top := row.bit_length() - 1) >= width:
            row ^= 1 << top | rows[top - width]
        rows.append(row)
    return unpacked(rows, width)


@dataclass(frozen=True, eq=False)
class Graph:
    """Qubit q has the stabiliser with Pauli x[q] on itself and z[r] on each neighbour r."""

    joined: np.ndarray  # [qubit, qubit] of bool
    x: np.ndarray
    z: np.ndarray

    @property
    def qubits(self) -> int:
        return len(self.joined)

    def part(self, qubits: Sequence[int]) -> "Graph":
        """A copy of these qubits alone, renumbered from 0."""
        kept = np.array(qubits, int)
        return Graph(self.joined[kept][:, kept], self.x[kept], self.z[kept])

    def strings(self) -> np.ndarray:
        """The stabilisers, as [string, qubit] of Paulis."""
        return (self.joined * self.z + np.diag(self.x)).astype(np.uint8)


def _graph_near(paulis: np.ndarray, z: np.ndarray) -> Graph:
    """With the given Paulis as its `z`, on as many qubits as the state allows."""
    x, qubits = np.where(z == Z, X, Z).astype(np.uint8), len(z)
    with_x, with_z = (paulis != 0) & (paulis != z), (paulis != 0) & (paulis != x)
    turned = np.ones(qubits, bool)
    turned[[qubits - 1 - top for top in echelon(packed(with_x[:, ::-1]))]] = False
    joined = solved(np.where(turned, with_z, with_x), np.where(turned, with_x, with_z))
    x, z = np.where(turned, z, x), np.where(turned, x, z)
    x ^= z * joined.diagonal()
    np.fill_diagonal(joined, False)
    return Graph(joined, x, z)


def graph_of(state: Stabilisers) -> Graph:
    """A graph state keeps its graph. In another basis, each commonest Pauli is likely a Z."""
    paulis, letters = X * state.x.astype(np.uint8) + Z * state.z.astype(np.uint8), [Z, X, Y]
    plain = _graph_near(paulis, np.full(state.qubits, Z, np.uint8))
    commonest = np.argmax([(paulis == letter).sum(axis=0) for letter in letters], axis=0)
    guessed = _graph_near(paulis, np.array(letters, np.uint8)[commonest])
    return min(plain, guessed, key=lambda graph: np.count_nonzero(graph.joined))


def components(joined: np.ndarray) -> list[list[int]]:
    unseen, found = np.ones(len(joined), bool), []
    for start in range(len(joined)):
        if unseen[start]:
            unseen[start], members = False, [start]
            for qubit in members:
                new = np.flatnonzero(joined[qubit] & unseen)
                unseen[new] = False
                members += new.tolist()
            found.append(sorted(members))
    return found


def network(joined: np.ndarray) -> Any:
    return as_graph(len(joined), [(a, b) for a, b in np.argwhere(np.triu(joined)).tolist()])


def groups(state: Stabilisers) -> list[list[int]]:
    """The finest split of the qubits into groups that are not entangled with each other."""
    return components(graph_of(state).joined)
