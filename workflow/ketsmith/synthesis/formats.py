"""A prepared circuit as text."""

import numpy as np
from qiskit import QuantumCircuit, qasm3

from ketsmith.quantum.gates import Gate
from ketsmith.quantum.render import render


def with_phase_as_gate(circuit: QuantumCircuit) -> QuantumCircuit:
    """OpenQASM 2 has no global phase, but an RZ on |0> makes one."""
    result = QuantumCircuit(circuit.num_qubits)
    if abs(phase := float(np.angle(np.exp(1j * circuit.global_phase)))) > 1e-12:
        result.rz(-2 * phase, 0)
    result.compose(circuit, inplace=True)
    result.global_phase = 0
    return result


def as_text(circuit: QuantumCircuit, form: str) -> str:
    if form == "qasm3":
        return qasm3.dumps(circuit, disable_constants=True)
    if form == "text":
        return f"{circuit.draw('text')}\n"
    gates = tuple(
        Gate(
            # Only u3 is in the original qelib1.inc, and only u is a method of QuantumCircuit.
            "u3" if (step.name, form) == ("u", "qasm2") else step.name,
            tuple(circuit.find_bit(qubit).index for qubit in step.qubits),
            ", ".join(np.format_float_positional(angle + 0.0, trim="-") for angle in step.params)
            or None,
        )
        for step in circuit.data
    )
    return render(gates, circuit.num_qubits, "qasm" if form == "qasm2" else "python")
