"""To and from Qiskit's circuits, and through its transpiler to unroll them."""

from collections.abc import Callable

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.exceptions import QiskitError
from qiskit.synthesis import OneQubitEulerDecomposer

from ketsmith.synthesis.operations import (
    IDLE_WITHIN,
    Operation,
    Operations,
)
from ketsmith.synthesis.slots import as_slots


def from_circuit(circuit: QuantumCircuit) -> Operations:
    """`circuit` holds one-qubit gates and CNOTs."""
    position = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    return [
        Operation(
            tuple(position[q] for q in step.qubits), None if step.name == "cx" else step.matrix
        )
        for step in circuit.data
    ]


def to_circuit(operations: Operations, qubits: int) -> QuantumCircuit:
    """Neighbouring one-qubit matrices become one U gate. The global phase is not kept."""
    circuit, euler = QuantumCircuit(qubits), OneQubitEulerDecomposer("U")
    slots = as_slots(operations, qubits)
    wires = slots.wires.tolist()
    matrices = slots.matrices + 0  # a negative zero would turn an angle of π into −π

    def add(slot: int) -> None:
        theta, phi, lam = euler.angles(matrices[slot])
        if slot < qubits:  # on |0>, λ does nothing, and without θ neither does φ
            phi, lam = (phi if abs(theta) > IDLE_WITHIN else 0.0), 0.0
        if abs(theta) > IDLE_WITHIN or abs(np.exp(1j * (phi + lam)) - 1) > IDLE_WITHIN:
            circuit.u(theta, phi, lam, wires[slot])

    for control, target in slots.before.tolist():
        add(control)
        add(target)
        circuit.cx(wires[control], wires[target])
    for last in {wire: slot for slot, wire in enumerate(wires)}.values():
        add(last)
    return circuit


def unrolled(circuit: QuantumCircuit, level: int = 1) -> Operations:
    result = transpile(
        circuit, basis_gates=["u", "cx"], optimization_level=level, seed_transpiler=0
    )
    return from_circuit(result)


def tried(build: Callable[[], Operations | None]) -> Operations | None:
    """Qiskit's decompositions can fail their own checks, or panic, on nearly singular input."""
    try:
        return build()
    except (QiskitError, ValueError):
        return None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        return None
