"""Circuits as OpenQASM 2 and as Qiskit Python."""

from ketsmith.quantum.definitions import with_definitions
from ketsmith.quantum.gates import Circuit, Gate


def gate_line(gate: Gate, language: str) -> str:
    if language == "qasm":
        angle = "" if gate.angle is None else f"({gate.angle})"
        return f"{gate.name}{angle} {','.join(f'q[{qubit}]' for qubit in gate.qubits)};"
    angles = [] if gate.angle is None else [gate.angle]
    return f"qc.{gate.name}({', '.join([*angles, *map(str, gate.qubits)])})"


def header(qubits: int, language: str) -> str:
    if language == "qasm":
        return f'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[{qubits}];\n'
    imports = "from math import pi\nfrom qiskit import QuantumCircuit\n"
    return f"{imports}\nqc = QuantumCircuit({qubits})\n"


def render(circuit: Circuit, qubits: int, language: str) -> str:
    text = header(qubits, language) + "".join(gate_line(gate, language) + "\n" for gate in circuit)
    return with_definitions(text) if language == "qasm" else text
