"""Qiskit's level-1 clean-up of a random circuit, followed by the rounding of its angles."""

from functools import cache, lru_cache

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import PassManager, generate_preset_pass_manager

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.quantum.angles import angle_text, common_divisor, radians
from ketsmith.quantum.gates import Circuit, Gate


@cache
def _pass_manager(basis: GateSet) -> PassManager:
    # Level 2 and above would move SWAPs into layout metadata, and so change the state.
    return generate_preset_pass_manager(
        optimization_level=1, basis_gates=list(basis), seed_transpiler=0
    )


class Transpiler:
    """Building a pass manager costs ten times as much as running it, so it is kept."""

    def __init__(self, family: Family) -> None:
        self.opening_gates = ("h",) if family.hadamard_layer else ()
        self.empty = QuantumCircuit(family.qubits)
        self.position = {qubit: index for index, qubit in enumerate(self.empty.qubits)}
        divisor = common_divisor(family.angles)
        self.angle_text = lru_cache(2**16)(lambda angle: angle_text(angle, divisor))
        self.instruction = cache(self._instruction)

    def _instruction(self, gate: Gate) -> CircuitInstruction:
        kind = get_standard_gate_name_mapping()[gate.name].base_class
        operation = kind() if gate.angle is None else kind(radians(gate.angle))
        return CircuitInstruction(operation, [self.empty.qubits[qubit] for qubit in gate.qubits])

    def __call__(self, circuit: Circuit, gate_set: GateSet) -> Circuit:
        source = self.empty.copy_empty_like()
        for gate in circuit:
            source._append(self.instruction(gate))  # Qiskit's documented unchecked append
        basis = tuple(sorted({*gate_set, *self.opening_gates}))
        return tuple(
            Gate(
                step.name,
                tuple(self.position[qubit] for qubit in step.qubits),
                self.angle_text(step.params[0]) if step.params else None,
            )
            for step in _pass_manager(basis).run(source).data
        )
