"""Qiskit's own synthesis of a unitary, in CNOTs and rotations by any angle."""

from collections.abc import Iterator

import numpy as np
from qiskit import QuantumCircuit, transpile

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.gates import Gate
from ketsmith.quantum.native import has_everything, in_gate_set
from ketsmith.quantum.render import render
from ketsmith.tasks.unitary.goal import as_matrix


def _rotations(circuit: QuantumCircuit) -> Iterator[Gate]:
    """From U and CX."""
    for step in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
        if step.name == "cx":
            yield Gate("cx", qubits)
            continue
        tilt, last, first = step.params
        turns = ("rz", first), ("ry", tilt), ("rz", last)
        yield from (Gate(name, qubits, f"{angle:.8f}") for name, angle in turns if round(angle, 8))


def proposer(language: str, family: Family) -> Propose:
    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuit = QuantumCircuit(family.qubits)
        circuit.unitary(as_matrix(target.exact), circuit.qubits)
        # From level 2, the transpiler may move a SWAP out of the circuit and into its layout.
        circuit = transpile(
            circuit, basis_gates=["u", "cx"], optimization_level=1, seed_transpiler=0
        )
        gates = tuple(_rotations(circuit))
        if has_everything(gate_set := target.allowed_gates or family.gates):
            gates = in_gate_set(gates, gate_set)
        return [(render(gates, family.qubits, language), 0)]

    return propose
