"""Which of the circuits that a program makes is its answer, and that circuit in Qiskit."""

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction

from ketsmith.replies.invalid import InvalidCircuit, require_width
from ketsmith.replies.python.circuit import Circuit
from ketsmith.replies.python.circuit_methods import without_final
from ketsmith.replies.python.gates import (
    DELEGATING,
    MEASUREMENTS,
    STANDARD,
    TRIAL,
    Step,
    fixed_angles,
)

# Qiskit's own gate methods append these, which is much quicker than making a gate object.
_KINDS = {name: gate._standard_gate for name, gate in STANDARD.items()}


def _finished(circuits: list[Circuit]) -> list[Circuit]:
    """Those that went into no other circuit, or that the program looks at in their own right."""
    pending = [circuit for circuit in circuits if circuit.kept]
    visited, parts = set(pending), set()
    lengths = {circuit: len(_gates(circuit.steps)) for circuit in circuits}
    while pending:
        whole = pending.pop()
        for part, length in whole.sources:
            if part is not whole and length >= lengths[part]:
                parts.add(part)
            if part not in visited:
                visited.add(part)
                pending.append(part)
    return [c for c in circuits if c.kept and (c.looked_at or c not in parts)]


def _gates(steps: list[Step]) -> tuple[Step, ...]:
    return tuple(step for step in steps if step.name not in MEASUREMENTS)


def _delegates(circuit: Circuit) -> bool:
    return any(step.name in DELEGATING for step in circuit.steps)


def _chosen(circuits: list[Circuit], qubits: int) -> list[Step]:
    finished = _finished(circuits)
    if not finished:
        raise InvalidCircuit("no circuit", "no QuantumCircuit is made")
    require_width(max(len(circuit.qubits) for circuit in finished), qubits)
    finished = [circuit for circuit in finished if len(circuit.qubits) == qubits]
    # Beside a circuit of gates, one that is given the vector is a reference to check it against.
    written = [circuit for circuit in finished if not _delegates(circuit)]
    if any(_gates(circuit.steps) for circuit in written):
        finished = written
    gates = {_gates(circuit.steps) for circuit in finished}
    if len(gates) > 1:
        raise InvalidCircuit("ambiguous", f"the program ends with {len(gates)} different circuits")
    (wanted,) = gates
    # A measured copy is a way to try the circuit out.
    twins = [c for c in circuits if len(c.qubits) == qubits and _gates(c.steps) == wanted]
    return min((without_final(twin.steps, {TRIAL}) for twin in twins if twin.kept), key=len)


def answer(circuits: list[Circuit], qubits: int) -> QuantumCircuit:
    alone = len(circuits) == 1 and circuits[0].kept and len(circuits[0].qubits) == qubits
    steps = without_final(circuits[0].steps, {TRIAL}) if alone else _chosen(circuits, qubits)
    result = QuantumCircuit(qubits)
    wires = result.qubits
    for step in steps:
        if step.name in MEASUREMENTS:
            raise InvalidCircuit("not unitary", "measure")
        if step.name in DELEGATING:
            # Qiskit's initialize resets its qubits first.
            reason = "not unitary" if step.name.lower() == "initialize" else "not allowed"
            raise InvalidCircuit(reason, f"{step.name} leaves it to Qiskit to find the gates")
        angles = fixed_angles(step)
        if step.name == "global_phase":
            result.global_phase += angles[0]
        else:
            gate, on = _KINDS[step.name], [wires[index] for index in step.qubits]
            result._append(CircuitInstruction.from_standard(gate, on, angles))
    return result
