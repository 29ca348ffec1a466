"""Simulate a circuit whose state has few terms, if each qubit is seen in a suitable basis.

The state is a sum of rows of bits, with a 2×2 frame still to be applied to each qubit. A one-qubit
gate only changes a frame. A CNOT permutes the rows if the frames allow it. If not, one qubit is
opened: each row holds a whole state of it, until it is closed in the basis that leaves fewest rows.
"""

import cmath
import math

import numpy as np
from qiskit import QuantumCircuit

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.checks.sparse_gates import dense_start, gates_of, without_swaps
from ketsmith.synthesis.checks.sparse_rows import Rows, as_words

ALIGNED_WITHIN = 1e-11

Axis = tuple[float, complex]  # z and x + iy of a reflection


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
