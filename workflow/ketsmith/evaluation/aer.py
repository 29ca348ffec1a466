"""The scorer's simulator: Qiskit Aer, which shares no code with what made the data."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveStatevector, SetStatevector

CIRCUITS_PER_RUN = 500


@cache
def _simulator() -> tuple[AerSimulator, frozenset[str]]:
    # Truncation would drop idle qubits; fusion costs more than it saves on so few.
    simulator = AerSimulator(
        method="statevector", enable_truncation=False, fusion_enable=False, max_parallel_threads=1
    )
    return simulator, frozenset(simulator.configuration().basis_gates)


@cache
def _save(qubits: int, index: int) -> SaveStatevector:
    return SaveStatevector(qubits, label=str(index))


def _in_cx_and_u(circuit: QuantumCircuit) -> QuantumCircuit:
    return transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)


@cache
def cnots_in(name: str) -> int:
    """The CNOTs in Qiskit's decomposition of a standard gate."""
    gate = get_standard_gate_name_mapping()[name]
    if gate.num_qubits == 1:
        return 0
    circuit = QuantumCircuit(gate.num_qubits)
    circuit.append(gate, circuit.qubits)
    return _in_cx_and_u(circuit).count_ops().get("cx", 0)


def final_states(circuits: Sequence[QuantumCircuit], qubits: int) -> np.ndarray:
    """Aer's overhead is per experiment, so many circuits are chained into one, reset between."""
    simulator, native = _simulator()
    states = np.empty((len(circuits), 2**qubits), dtype=complex)
    for start in range(0, len(circuits), CIRCUITS_PER_RUN):
        batch = circuits[start : start + CIRCUITS_PER_RUN]
        chain = QuantumCircuit(qubits)
        reset = CircuitInstruction(SetStatevector(np.eye(1, 2**qubits)[0]), chain.qubits)
        for index, circuit in enumerate(batch):
            runnable = circuit if native.issuperset(circuit.count_ops()) else _in_cx_and_u(circuit)
            chain.compose(runnable, inplace=True, copy=False)
            chain._append(_save(qubits, index), chain.qubits, ())
            chain._append(reset)
        saved = simulator.run(chain, shots=1).result().data(0)
        states[start : start + len(batch)] = [saved[str(i)].data for i in range(len(batch))]
    return states
