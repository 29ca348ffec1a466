"""Gates that take the first basis states to given columns, by Qiskit's decompositions."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import Isometry, UCRYGate
from qiskit.synthesis import qs_decomposition
from scipy.linalg import block_diag, cossin

from ketsmith.quantum.vectors import normalised, qubit_count
from ketsmith.synthesis.cuts import random_axes
from ketsmith.synthesis.operations import Operations, applied, cnots, inverse
from ketsmith.synthesis.transpiling import tried, unrolled


def _completed(columns: np.ndarray) -> np.ndarray:
    whole = np.linalg.qr(columns, mode="complete")[0]
    whole[:, : columns.shape[1]] = columns
    return whole


def _as_unitary(columns: np.ndarray) -> Operations:
    return unrolled(qs_decomposition(_completed(columns)))


def _as_half_unitary(columns: np.ndarray) -> Operations:
    """The cosine-sine decomposition, less the part that a highest qubit in |0> never meets."""
    half = len(columns) // 2
    after, angles, (before, _) = cossin(_completed(columns), half, half, separate=True)
    circuit = QuantumCircuit(qubit_count(columns.T))
    *lower, highest = circuit.qubits
    circuit.compose(qs_decomposition(before), lower, inplace=True)
    circuit.append(UCRYGate(list(2 * angles)), [highest, *lower])
    return unrolled(circuit.compose(qs_decomposition(block_diag(*after))))


def _column_by_column(columns: np.ndarray) -> Operations:
    circuit = QuantumCircuit(qubit_count(columns.T))
    circuit.append(Isometry(columns, 0, 0), circuit.qubits)
    return unrolled(circuit)


def _ways(size: int, inputs: int) -> list[Callable[[np.ndarray], Operations]]:
    if inputs == size:
        return [_as_unitary]
    if 2 * inputs == size >= 32:  # column by column would be slow, and longer
        return [_as_half_unitary]
    return [_as_half_unitary, _column_by_column] if 4 * inputs >= size > 2 else [_column_by_column]


def seconds_for(size: int, inputs: int) -> float:
    """A rough guess. Qiskit cannot be interrupted, so it must not be started too late."""
    return size * inputs * (7e-4 if _column_by_column in _ways(size, inputs) else 1.5e-4)


def isometry(columns: np.ndarray, weights: np.ndarray, error: float) -> Operations | None:
    """Gates that take |j> to column j, within `error` if |j> has the amplitude `weights[j]`."""
    size, inputs = columns.shape
    ways = _ways(size, inputs)
    # A second register remembers j, so that one simulation checks every column.
    start, end = (
        normalised((matrix * weights).T.ravel()) for matrix in (np.eye(size, inputs), columns)
    )
    # Seen from random axes, no columns are special enough for Qiskit to lose precision on them.
    for frame in ([], random_axes(qubit_count(columns.T))):
        seen = applied(inverse(frame), columns.T.ravel()).reshape(inputs, size).T
        built = (tried(partial(way, seen)) for way in ways)
        for operations in sorted((b + frame for b in built if b is not None), key=cnots):
            reached = applied(operations, start)
            if np.linalg.norm(reached - end * np.vdot(end, reached)) ** 2 <= error:
                return operations
    return None
