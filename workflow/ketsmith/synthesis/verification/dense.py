"""The overlap with a vector, by Qiskit's simulators."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from ketsmith.synthesis.cuts import across

AER_FROM = 2**22  # gates times amplitudes; below, importing Aer takes longer than it saves


def _evolved(vector: np.ndarray, circuit: QuantumCircuit) -> np.ndarray:
    if circuit.size() * len(vector) < AER_FROM:
        return Statevector(vector).evolve(circuit).data
    from qiskit_aer import AerSimulator
    from qiskit_aer.library import SaveStatevector, SetStatevector

    whole = circuit.compose(SetStatevector(vector), front=True)
    whole.append(SaveStatevector(circuit.num_qubits), whole.qubits)
    simulator = AerSimulator(method="statevector", max_parallel_threads=1)
    return simulator.run(whole, shots=1).result().get_statevector().data


def _in_stages(circuit: QuantumCircuit, state: np.ndarray) -> complex:
    """A qubit joins the vector only when it is first entangled, which is often late or never."""
    alone = dict.fromkeys(circuit.qubits, np.array([1, 0j]))
    vector, stage = np.ones(1) * np.exp(1j * circuit.global_phase), QuantumCircuit()
    for step in circuit.data:
        if len(step.qubits) == 1 and step.qubits[0] in alone:
            alone[step.qubits[0]] = step.matrix @ alone[step.qubits[0]]
            continue
        for qubit in (qubit for qubit in step.qubits if qubit in alone):
            vector = np.kron(alone.pop(qubit), _evolved(vector, stage) if stage.data else vector)
            stage = QuantumCircuit([*stage.qubits, qubit])
        stage.append(step, copy=False)
    vector = _evolved(vector, stage) if stage.data else vector
    for own in alone.values():
        vector = np.kron(own, vector)
    order = [circuit.find_bit(qubit).index for qubit in [*stage.qubits, *alone]]
    return complex(np.vdot(across(state, order).ravel(), vector))


def overlap(circuit: QuantumCircuit, state: np.ndarray) -> complex:
    if circuit.size() * len(state) < AER_FROM:
        return complex(np.vdot(state, Statevector(circuit).data))
    return _in_stages(circuit, state)
