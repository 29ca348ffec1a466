"""The scorer's simulator: Qiskit Aer, which shares no code with what made the data."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveStatevector, SetStatevector

from ketsmith.quantum.vectors import qubit_count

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


def _run(circuits: list[list[QuantumCircuit]], start: np.ndarray) -> list[np.ndarray]:
    """The state after each piece of each circuit, which acts on the lowest qubits of `start`.

    Aer's overhead is per experiment, so the circuits are chained into one, with a reset between.
    """
    simulator, native = _simulator()
    chain, saves = QuantumCircuit(qubits := qubit_count(start)), 0
    reset = CircuitInstruction(SetStatevector(start), chain.qubits)
    phases = []
    for pieces in circuits:
        chain._append(reset)
        chain.global_phase = 0
        for piece in pieces:
            runnable = piece if native.issuperset(piece.count_ops()) else _in_cx_and_u(piece)
            chain.compose(runnable, inplace=True, copy=False)
            chain._append(_save(qubits, saves), chain.qubits, ())
            phases.append(chain.global_phase)
            saves += 1
    chain.global_phase = 0  # Aer would give the last circuit's to all
    saved = simulator.run(chain, shots=1).result().data(0)
    states = np.array([saved[str(index)].data for index in range(saves)])
    states *= np.exp(1j * np.array(phases))[:, None]
    return np.split(states, np.cumsum([len(pieces) for pieces in circuits])[:-1])


def _steps(circuit: QuantumCircuit) -> list[QuantumCircuit]:
    pieces = [circuit.copy_empty_like() for _ in range(len(circuit.data) + 1)]
    for piece, step in zip(pieces[1:], circuit.data, strict=True):
        piece._append(step)
    return pieces


def states_along(circuits: Sequence[QuantumCircuit], start: np.ndarray) -> Iterator[np.ndarray]:
    """For each circuit, its state before the first gate and after each."""
    for first in range(0, len(circuits), CIRCUITS_PER_RUN // 10):
        yield from _run(list(map(_steps, circuits[first : first + CIRCUITS_PER_RUN // 10])), start)


def final_states(circuits: Sequence[QuantumCircuit], start: np.ndarray) -> Iterator[np.ndarray]:
    """For each circuit, an array of its last state alone."""
    for first in range(0, len(circuits), CIRCUITS_PER_RUN):
        yield from _run([[each] for each in circuits[first : first + CIRCUITS_PER_RUN]], start)
