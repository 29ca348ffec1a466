"""Harrow, Hassidim and Lloyd's algorithm for A·x = b, as a circuit that is simulated in Aer."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, QuantumRegister, transpile
from qiskit.circuit.library import UCRYGate
from qiskit.quantum_info import Pauli, SparsePauliOp
from qiskit.synthesis import synth_qft_full
from qiskit_aer import AerSimulator
from scipy import sparse
from scipy.linalg import block_diag, expm

from ketsmith.errors import KetsmithError
from ketsmith.synthesis.preparation import prepare

MAX_SYSTEM_QUBITS, MAX_CLOCK_QUBITS = 6, 14
USUAL_CLOCK_QUBITS = 8  # fewer would find the direction of x, but miss its length by a tenth
SPARE_CLOCK_QUBITS = 4  # beyond those that tell the smallest eigenvalue from 0
# The largest eigenvalue takes this share of a turn. Near a half, its tail would wrap to negative.
LARGEST_PHASE = 0.35
# The rotation inverts eigenvalues down to this share of the smallest, to cover its tail.
INVERTS_DOWN_TO = 0.7


@dataclass(frozen=True)
class Solution:
    x: np.ndarray
    circuit: QuantumCircuit  # registers: system, clock, flag
    success_probability: float  # of finding the flag at 1 and the clock at 0

    def gate_counts(self) -> dict[str, int]:
        return dict(
            transpile(self.circuit, basis_gates=["u", "cx"], optimization_level=1).count_ops()
        )


@lru_cache(maxsize=64)
def _loader(amplitudes: tuple[complex, ...]) -> QuantumCircuit:
    return prepare(amplitudes)


def hhl_circuit(
    matrix: np.ndarray, vector: np.ndarray, clock_qubits: int, largest: float, least: float
) -> QuantumCircuit:
    """`matrix` is Hermitian with |eigenvalues| up to `largest`. The flag's amplitude is least/λ."""
    system = QuantumRegister(len(vector).bit_length() - 1, "system")
    clock, flag = QuantumRegister(clock_qubits, "clock"), QuantumRegister(1, "flag")
    turns_per_unit = LARGEST_PHASE / largest

    estimation = QuantumCircuit(system, clock, flag)
    estimation.h(clock)
    for power, control in enumerate(clock):
        evolution = expm(2j * np.pi * turns_per_unit * 2**power * matrix)
        estimation.unitary(block_diag(np.eye(len(matrix)), evolution), [*system, control])
    estimation.compose(synth_qft_full(clock_qubits, inverse=True), clock, inplace=True)

    # The clock is read in two's complement, so its upper half stands for negative eigenvalues.
    readings = np.fft.fftfreq(2**clock_qubits) / turns_per_unit
    amplitudes = np.divide(least, readings, out=np.zeros_like(readings), where=readings != 0)

    circuit = QuantumCircuit(system, clock, flag)
    circuit.compose(_loader(tuple(vector)), system, inplace=True)
    circuit.compose(estimation, inplace=True)
    rotation = QuantumCircuit(1 + clock_qubits)
    rotation.append(UCRYGate(list(2 * np.arcsin(np.clip(amplitudes, -1, 1)))), rotation.qubits)
    unrolled = transpile(rotation, basis_gates=["ry", "cx"], optimization_level=0)
    circuit.compose(unrolled, [*flag, *clock], inplace=True)
    return circuit.compose(estimation.inverse())


def _dense(values: Any, name: str) -> np.ndarray:
    """The size is checked first, for a sparse matrix may stand for more than memory holds."""
    if isinstance(values, Pauli | SparsePauliOp):
        _require_room(values.num_qubits)
        values = values.to_matrix()
    elif sparse.issparse(values):
        _require_room((max(values.shape) - 1).bit_length())
        values = values.toarray()
    try:
        array = np.asarray(values, dtype=complex)
    except (TypeError, ValueError):
        raise KetsmithError(f"the {name} must be an array of numbers, dense or sparse.") from None
    if not np.isfinite(array).all():
        raise KetsmithError(f"the {name} has an entry that is not finite.")
    return array


def _require_room(qubits: int) -> None:
    if qubits > MAX_SYSTEM_QUBITS:
        raise KetsmithError(
            f"the system takes {qubits} qubits, and the limit is {MAX_SYSTEM_QUBITS}."
        )


def solve(matrix: Any, vector: Any, clock_qubits: int | None = None) -> Solution:
    """Solve for any invertible square matrix: dense, sparse or one of Qiskit's operators.

    Its largest and smallest singular values, which HHL takes as given, are computed classically.
    `x` is read from the simulated amplitudes; a device would need tomography for that.
    """
    a, b = _dense(matrix, "matrix"), _dense(vector, "vector")
    if b.ndim == 2 and 1 in b.shape:
        b = b.ravel()
    if b.ndim != 1 or a.shape != (len(b), len(b)) or not b.any():
        raise KetsmithError("give a square matrix, and a vector of its size that is not zero.")
    # Entries near 1 can be squared, whatever the units.
    a_unit, b_unit = np.abs(a).max() or 1, np.abs(b).max()
    a, b = a / a_unit, b / b_unit
    real, wanted = not (a.imag.any() or b.imag.any()), slice(len(b))
    if np.abs(a - a.conj().T).max() > 1e-12:
        a, wanted = np.block([[0 * a, a], [a.conj().T, 0 * a]]), slice(len(b), 2 * len(b))
    qubits = max(1, (len(a) - 1).bit_length())
    _require_room(qubits)
    largest, *_, smallest = np.repeat(np.linalg.svd(a, compute_uv=False), 2)
    if not smallest > largest * 2.0 ** (SPARE_CLOCK_QUBITS - MAX_CLOCK_QUBITS):
        raise KetsmithError(
            "the matrix is singular, or its condition number is above "
            f"{2 ** (MAX_CLOCK_QUBITS - SPARE_CLOCK_QUBITS)}; regularise it."
        )
    if clock_qubits is None:
        needed = int(np.ceil(np.log2(largest / smallest))) + SPARE_CLOCK_QUBITS
        clock_qubits = max(needed, USUAL_CLOCK_QUBITS)
    if not (isinstance(clock_qubits, Integral) and 2 <= clock_qubits <= MAX_CLOCK_QUBITS):
        raise KetsmithError(
            f"clock_qubits must be from 2 to {MAX_CLOCK_QUBITS}, not {clock_qubits}."
        )

    padded = block_diag(a, largest * np.eye(2**qubits - len(a))), np.pad(b, (0, 2**qubits - len(b)))
    least = INVERTS_DOWN_TO * smallest
    circuit = hhl_circuit(
        (padded[0] + padded[0].conj().T) / 2, padded[1], clock_qubits, largest, least
    )
    runnable = circuit.copy()
    runnable.save_statevector()
    state = (
        AerSimulator(method="statevector").run(runnable, shots=1).result().get_statevector().data
    )
    kept = state.reshape(2, 2**clock_qubits, -1)[1, 0]
    x = kept[wanted] * np.linalg.norm(b) / least * (b_unit / a_unit)
    return Solution(x.real if real else x, circuit, float(np.linalg.norm(kept) ** 2))
