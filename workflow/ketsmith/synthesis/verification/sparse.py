"""Simulate a circuit whose state has few terms, if each qubit is seen in a suitable basis.

The state is a sum of rows of bits, with a 2×2 frame still to be applied to each qubit. A one-qubit
gate only changes a frame. A CNOT permutes the rows if the frames allow it. If not, one qubit is
opened: each row holds a whole state of it, until it is closed in the basis that leaves fewest rows.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.verification.gates import Gate, gates_of, without_swaps

NEGLIGIBLE = 1e-10  # an amplitude; dropping it changes an overlap near 1 by about its square
MOST_ROWS = 2**18
SAMPLES = 6
IDENTITY = np.eye(2, dtype=complex)

DENSE_QUBITS = 14
DENSE_FROM_CNOTS = 300


ALIGNED_WITHIN = 1e-11

Axis = tuple[float, complex]  # z and x + iy of a reflection


def as_words(indices: Sequence[int], qubits: int) -> np.ndarray:
    """[word, row] of 64 qubits each."""
    size = -(-qubits // 64)
    data = b"".join(index.to_bytes(8 * size, "little") for index in indices)
    return np.frombuffer(data, "<u8").reshape(-1, size).T.copy()


def _keys(words: np.ndarray) -> np.ndarray:
    """A hash of each row. A clash loses no more than a chance to drop or join rows."""
    keys = words[0]
    for word in words[1:]:
        keys = (keys ^ keys >> 29) * 0x9E3779B97F4A7C15
        keys = (keys ^ keys >> 32) * 0xBF58476D1CE4E5B9 + word
    return keys


class Rows:
    """Rows of bits with amplitudes, and a 2×2 frame still to be applied to each qubit."""

    def __init__(self, qubits: int, indices: Sequence[int], amplitudes: np.ndarray) -> None:
        self.frames = [IDENTITY] * qubits
        self.opened: int | None = None
        kept = np.abs(amplitudes) > NEGLIGIBLE
        self._words = as_words(indices, qubits)[:, kept]
        self._amplitudes = amplitudes[None, kept]  # [bit of the open qubit, row]

    def __len__(self) -> int:
        return self._words.shape[1]

    def _where(self, qubit: int, value: bool = True) -> np.ndarray:
        bits = self._words[qubit // 64] & 1 << qubit % 64
        return bits != 0 if value else bits == 0

    def varying(self) -> list[int]:
        words = np.bitwise_or.reduce(self._words ^ self._words[:, :1], axis=1).tolist()
        return [qubit for qubit in range(len(self.frames)) if words[qubit // 64] >> qubit % 64 & 1]

    def negate(self, one: int, one_value: bool, other: int, other_value: bool) -> None:
        self._amplitudes *= 1 - 2 * (self._where(one, one_value) & self._where(other, other_value))

    def flip(self, control: int, value: bool, target: int, phase: complex) -> None:
        """Where the control has that value, |0> becomes phase·|1>, and the reverse."""
        chosen = self._where(control, value)
        if abs(phase - 1) > 1e-15:
            phases = np.array([1, 1, phase, phase.conjugate()])
            self._amplitudes *= phases[2 * chosen + self._where(target)]
        self._words[target // 64] ^= chosen.astype(np.uint64) << target % 64

    def turn(self, control: int, value: bool, matrix: np.ndarray) -> None:
        """Apply a matrix to the open qubit where the control has that value."""
        turned = matrix @ self._amplitudes
        self._amplitudes = np.where(self._where(control, value), turned, self._amplitudes)

    def open(self, qubit: int) -> None:
        """Join the rows that differ only in that qubit."""
        high = self._where(qubit)
        self._words[qubit // 64] &= ~np.uint64(1 << qubit % 64)
        order = np.argsort(_keys(self._words))
        words, amplitudes = self._words.take(order, axis=1), self._amplitudes[0, order]
        first = np.ones(len(order), bool)
        first[1:] = (words[:, 1:] != words[:, :-1]).any(axis=0)
        self._words = words.compress(first, axis=1)
        joined = np.zeros(2 * len(self), complex)
        np.add.at(joined, high[order] * len(self) + np.cumsum(first) - 1, amplitudes)
        self.opened, self._amplitudes = qubit, joined.reshape(2, -1)

    def best_basis(self) -> np.ndarray:
        """For the open qubit. The states in a few rows are tried, each with its opposite."""
        states = self._amplitudes
        sizes = np.abs(states).sum(axis=0)
        clear = np.flatnonzero(sizes >= 1e-4 * sizes.max())  # small ones have vague directions
        samples = states[:, clear[:: -(-len(clear) // SAMPLES)]].T
        zero, one = (samples / np.linalg.norm(samples, axis=1, keepdims=True)).T
        bases = np.concatenate(
            [[IDENTITY], np.array([[zero, -one.conj()], [one, zero.conj()]]).transpose(2, 0, 1)]
        )
        trial = states[:, :: -(-len(self) // 256)]
        counts = (np.abs(bases.conj().mT @ trial) > NEGLIGIBLE).sum(axis=(1, 2))
        return bases[np.argmin(counts)]

    def close(self, basis: np.ndarray) -> None:
        """The bit of the open qubit now picks a column of `basis`."""
        qubit, self.opened = self.opened, None
        assert qubit is not None
        amplitudes = basis.conj().T @ self._amplitudes
        bits, rows = np.nonzero(np.abs(amplitudes) > NEGLIGIBLE)
        if len(rows) > MOST_ROWS:
            raise KetsmithError(
                f"the circuit cannot be checked: its state grows beyond {MOST_ROWS:,} terms."
            )
        self._words, self._amplitudes = self._words.take(rows, axis=1), amplitudes[None, bits, rows]
        self._words[qubit // 64] |= bits.astype(np.uint64) << qubit % 64
        self.frames[qubit] = self.frames[qubit] @ basis

    def apply_frame(self, qubit: int) -> None:
        self.open(qubit)
        self._amplitudes = self.frames[qubit] @ self._amplitudes
        self.frames[qubit] = IDENTITY
        self.close(IDENTITY)

    def amplitudes_at(self, wanted: np.ndarray) -> np.ndarray:
        """Apply the frames, and drop on the way each row that can become none of those words."""
        if self.opened is not None:
            self.close(IDENTITY)
        settled = np.zeros((len(wanted), 1), np.uint64)
        mixing = [min(abs(frame[0])) for frame in self.frames]
        for qubit in np.argsort(mixing, kind="stable").tolist():
            settled[qubit // 64] |= 1 << qubit % 64
            if mixing[qubit] < NEGLIGIBLE:
                frame, swaps = self.frames[qubit], int(abs(self.frames[qubit][0, 0]) < 0.5)
                phases = np.array([frame[swaps, 0], frame[1 - swaps, 1]])
                self._amplitudes *= phases[self._where(qubit).astype(int)]
                self._words[qubit // 64] ^= swaps << qubit % 64
            else:
                self.apply_frame(qubit)
                kept = np.isin(_keys(self._words & settled), _keys(wanted & settled))
                self._words, self._amplitudes = self._words[:, kept], self._amplitudes[:, kept]
        places = {row.tobytes(): place for place, row in enumerate(wanted.T)}
        found = np.zeros(wanted.shape[1], complex)
        for row, amplitude in zip(self._words.T, self._amplitudes[0], strict=True):
            if (place := places.get(row.tobytes())) is not None:
                found[place] += amplitude
        return found


def dense_start(gates: list[Gate], qubits: int) -> tuple[Rows, list[Gate]]:
    """A vector is quicker than rows for a long opening on few qubits. Gives the other gates too."""
    places: dict[int, int] = {}
    blocked: set[int] = set()
    opening, later = [], []
    for wires, matrix in gates:
        fits = matrix is not None or len(places.keys() | wires) <= DENSE_QUBITS
        if fits and blocked.isdisjoint(wires):
            opening.append((wires, matrix))
            for qubit in wires if matrix is None else ():
                places.setdefault(qubit, len(places))
        else:
            later.append((wires, matrix))
            blocked.update(wires)
    if sum(matrix is None for _, matrix in opening) < DENSE_FROM_CNOTS:
        return Rows(qubits, [0], np.ones(1, complex)), gates
    vector = np.eye(1, 2 ** len(places), dtype=complex).reshape([2] * len(places))
    for wires, matrix in opening:
        if matrix is None:
            view = np.moveaxis(vector, [places[qubit] for qubit in wires], [0, 1])
            view[1] = view[1, ::-1].copy()
        elif wires[0] in places:
            view = np.moveaxis(vector, places[wires[0]], 0)
            view[...] = (matrix @ view.reshape(2, -1)).reshape(view.shape)
    indices = [0]
    for qubit in reversed(places):
        indices += [index | 1 << qubit for index in indices]
    elsewhere = [gate for gate in opening if gate[0][0] not in places]
    return Rows(qubits, indices, vector.ravel()), elsewhere + later


def _z_axis(frame: np.ndarray) -> Axis:
    """Z, as the rows see it."""
    (a, b), (c, d) = frame.tolist()
    return abs(a) ** 2 - abs(c) ** 2, b.conjugate() * a - d.conjugate() * c


def _x_axis(frame: np.ndarray) -> Axis:
    (a, b), (c, d) = frame.tolist()
    return 2 * (a.conjugate() * c).real, b.conjugate() * c + d.conjugate() * a


class _Simulation:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.doubtful: set[int] = set()  # qubits that may not be in their best basis
        self.calm = self.most = 4  # rows after the last review, and after the last full one

    def cnot(self, control: int, target: int) -> None:
        """It is −1 where Z is −1 on the control and X on the target, so either may steer."""
        rows = self.rows
        while True:
            axes = {control: _z_axis(rows.frames[control]), target: _x_axis(rows.frames[target])}
            for steering, turned in ((control, target), (target, control)):
                z, across = axes[steering]
                if steering != rows.opened and abs(across) < ALIGNED_WITHIN:
                    if self._reflect(steering, z < 0, turned, axes[turned]):
                        return
                    break
            else:
                if rows.opened is None:
                    rows.apply_frame(control)
                    self.doubtful.add(control)
                    continue
            self._close()

    def _reflect(self, control: int, value: bool, target: int, axis: Axis) -> bool:
        """False if another qubit has to be closed first."""
        rows, (z, across) = self.rows, axis
        if target != rows.opened and abs(across) < ALIGNED_WITHIN:
            rows.negate(control, not value, target, z > 0)
        elif target != rows.opened and abs(z) < ALIGNED_WITHIN:
            rows.flip(control, not value, target, across / abs(across))
            self.doubtful.add(target)
        elif rows.opened in (None, target):
            if rows.opened is None:
                rows.open(target)
            matrix = np.array([[z, across.conjugate()], [across, -z]])
            # Without this division, the frames' rounding errors would add up in the norm.
            rows.turn(control, not value, matrix / math.hypot(z, abs(across)))
        else:
            return False
        return True

    def _close(self) -> None:
        rows = self.rows
        assert rows.opened is not None
        self.doubtful.add(rows.opened)
        rows.close(rows.best_basis())
        self.calm = min(self.calm, len(rows))

    def review(self) -> None:
        """Each qubit in a poor basis doubles the rows, so look for better ones when they grow."""
        rows = self.rows
        if len(rows) <= 1.6 * self.calm:
            return
        if rows.opened is not None:
            self._close()
        self._rebase(sorted(self.doubtful))
        if len(rows) > 2 * self.most:
            self._rebase(rows.varying())
            self.most = max(len(rows), self.most)
        self.doubtful, self.calm = set(), len(rows)

    def _rebase(self, qubits: list[int]) -> None:
        for qubit in qubits:
            self.rows.open(qubit)
            self.rows.close(self.rows.best_basis())


def overlap(circuit: QuantumCircuit, state: SparseState) -> complex:
    """<state|circuit|0...0>, with the global phase, for a circuit of one-qubit gates and CNOTs."""
    if circuit.num_qubits != state.qubits:
        raise KetsmithError(
            f"the circuit has {circuit.num_qubits} qubits, but the state has {state.qubits}."
        )
    rows, gates = dense_start(without_swaps(gates_of(circuit), state.qubits), state.qubits)
    simulation = _Simulation(rows)
    for wires, matrix in gates:
        if matrix is None:
            simulation.cnot(*wires)
            simulation.review()
        else:
            rows.frames[wires[0]] = matrix @ rows.frames[wires[0]]
    found = rows.amplitudes_at(as_words(state.indices, state.qubits))
    return complex(np.vdot(state.amplitudes, found)) * cmath.exp(1j * float(circuit.global_phase))
