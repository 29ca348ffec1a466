"""Read a circuit for a simulator of our own, and spare it the SWAPs that routing added."""

import numpy as np
from qiskit import QuantumCircuit

from ketsmith.errors import KetsmithError

Gate = tuple[tuple[int, ...], np.ndarray | None]  # no matrix for a CNOT


def gates_of(circuit: QuantumCircuit) -> list[Gate]:
    position = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    gates: list[Gate] = []
    for step in circuit.data:
        if step.name != "barrier":
            qubits = tuple([position[qubit] for qubit in step.qubits])
            matrix = step.matrix if len(qubits) == 1 else None
            if matrix is None and step.name != "cx":
                raise KetsmithError(f"only one-qubit gates and cx can be checked, not {step.name}.")
            gates.append((qubits, matrix))
    return gates


def without_swaps(gates: list[Gate], qubits: int) -> list[Gate]:
    """Gates that make the same state from |0...0>, where each SWAP renames the qubits before it.

    Two opposite CNOTs in a row are a SWAP and one CNOT, and two equal ones cancel.
    """
    names = list(range(qubits))
    backwards: list[Gate | None] = []
    following = [-1] * qubits  # the place in `backwards` of the next gate on each name, if known
    for wires, matrix in reversed(gates):
        named = tuple([names[wire] for wire in wires])
        place = following[named[0]]
        if matrix is not None or place < 0 or place != following[named[1]]:
            following[named[0]] = following[named[-1]] = len(backwards)
            backwards.append((named, matrix))
        elif backwards[place] == (named, None):
            backwards[place] = None
            following[named[0]] = following[named[1]] = -1
        else:
            backwards[place] = (named, None)
            names[wires[1]], names[wires[0]] = named
    return [gate for gate in reversed(backwards) if gate]
