"""Qiskit's own reading of a circuit, to test against."""

from qiskit import qasm2
from qiskit.quantum_info import Statevector


def qiskit_circuit(qasm):
    return qasm2.loads(qasm, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def qiskit_state(qasm):
    return Statevector(qiskit_circuit(qasm)).data
