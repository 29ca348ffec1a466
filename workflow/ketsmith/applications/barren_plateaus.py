"""Gradients of random layered circuits, after McClean et al., Nature Communications 9, 4812."""

from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer import AerSimulator

from ketsmith.errors import KetsmithError

Z1_Z2 = SparsePauliOp("ZZ")
MAX_QUBITS = 30
RESAMPLES = 2000


def layer(axes: np.ndarray, angles: np.ndarray) -> QuantumCircuit:
    """A rotation about X, Y or Z (axis 0, 1 or 2) on each qubit, then a ladder of CZs."""
    circuit = QuantumCircuit(len(axes))
    for qubit, (axis, angle) in enumerate(zip(axes.tolist(), angles.tolist(), strict=True)):
        (circuit.rx, circuit.ry, circuit.rz)[axis](angle, qubit)
    for qubit in range(len(axes) - 1):
        circuit.cz(qubit, qubit + 1)
    return circuit


def random_gradient(
    qubits: int, depths: Sequence[int], rng: np.random.Generator, observable: SparsePauliOp = Z1_Z2
) -> np.ndarray:
    """For one random circuit cut at each depth, the derivative of <observable> by its first angle.

    The observable acts on the lowest qubits. Aer simulates, as it is the faster on many qubits.
    """
    if not observable.num_qubits <= qubits <= MAX_QUBITS:
        raise KetsmithError(
            f"qubits must be from {observable.num_qubits} to {MAX_QUBITS}, not {qubits}."
        )
    axes = rng.integers(3, size=(max(depths), qubits))
    angles = rng.uniform(0, 2 * np.pi, (max(depths), qubits))
    rest = QuantumCircuit(qubits)
    for depth in range(1, max(depths) + 1):
        if depth > 1:
            rest.compose(layer(axes[depth - 1], angles[depth - 1]), inplace=True)
        if depth in depths:
            rest.save_expectation_value(observable, range(observable.num_qubits), label=str(depth))
    shifted = []
    for shift in np.pi / 2, -np.pi / 2:
        circuit = QuantumCircuit(qubits)
        circuit.ry(np.pi / 4, circuit.qubits)
        shifted.append(
            circuit.compose(layer(axes[0], angles[0] + shift * np.eye(qubits)[0])).compose(rest)
        )
    result = AerSimulator(method="statevector").run(shifted, shots=1).result()
    return np.array([(result.data(0)[str(d)] - result.data(1)[str(d)]) / 2 for d in depths])


def variance_exponent(gradients: dict[int, np.ndarray]) -> tuple[float, float, float]:
    """The slope of log2(variance) against qubits, with a 95% interval from resampling circuits."""
    rng, qubits = np.random.default_rng(0), list(gradients)
    logs = [np.log2(np.var(values, ddof=1)) for values in gradients.values()]
    resampled = [
        rng.choice(values, (RESAMPLES, len(values))).var(axis=1, ddof=1)
        for values in gradients.values()
    ]
    slopes = np.polyfit(qubits, np.log2(np.maximum(resampled, np.finfo(float).tiny)), 1)[0]
    low, high = np.quantile(slopes, [0.025, 0.975])
    return float(np.polyfit(qubits, logs, 1)[0]), float(low), float(high)
