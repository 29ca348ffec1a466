"""A prepared circuit as text.

OpenQASM 2 has no global phase, but gates that take |0> back to itself can make one.
"""

from collections.abc import Collection, Iterator

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping

from ketsmith.quantum.gates import Gate
from ketsmith.quantum.render import gate_line, header
from ketsmith.synthesis.readable.basis import MOST_WORDS, fixed_gates
from ketsmith.synthesis.readable.euler import as_fractions, snapped, wrapped

NEGLIGIBLE = 1e-9
CLIFFORDS = frozenset({"h", "x", "y", "z", "s", "sdg", "cx", "cz"})

Steps = list[tuple[str, *tuple[float, ...]]]  # each gate's name, and its angles

ROUNDING = 1e-14
# What a basis may hold that qelib1.inc does not. As Qiskit reads them, even the phases are right.
DEFINITIONS = {
    "sx": "gate sx a { h a; s a; h a; }",
    "sxdg": "gate sxdg a { h a; sdg a; h a; }",
    "r": "gate r(t,v) a { rz(-v) a; rx(t) a; rz(v) a; }",  # Qiskit sorts OpenQASM 3's parameters
    "ecr": "gate ecr a,b { s a; rx(pi/2) b; cx a,b; x a; }",
    "iswap": "gate iswap a,b { s a; s b; h a; cx a,b; cx b,a; h b; }",
    "rzz": "gate rzz(t) a,b { cx a,b; rz(t) b; cx a,b; }",
    "rxx": "gate rxx(t) a,b { cx a,b; rx(t) a; cx a,b; }",
    "ryy": "gate ryy(t) a,b { cy a,b; ry(t) a; cy a,b; }",
    "rzx": "gate rzx(t) a,b { cz a,b; rx(t) b; cz a,b; }",
}
IN_STDGATES = {"sx"}
NO_METHOD = {"u1": "U1Gate", "u2": "U2Gate", "u3": "U3Gate"}  # of QuantumCircuit
RENAMED = {"qasm2": {"u": "u3", "p": "u1", "cp": "cu1"}, "qasm3": {"u": "U"}, "python": {}}


def _by_fixed_gates(phase: float, basis: Collection[str]) -> Steps | None:
    """The fewest, breadth first. Only eighths of a turn are within reach."""
    letters = fixed_gates(basis)
    seen: set[bytes] = set()
    queue: list[tuple[Steps, np.ndarray]] = [([], np.array([1, 0j]))]
    for steps, state in queue:
        if abs(state[0] - np.exp(1j * phase)) < NEGLIGIBLE:
            return steps
        if len(seen) < MOST_WORDS and (key := (state.round(6) + 0j).tobytes()) not in seen:
            seen.add(key)
            queue += [([*steps, (names[0],)], matrix @ state) for names, matrix in letters]
    return None


def _by_rotations(phase: float, basis: Collection[str]) -> Steps | None:
    pi, turn = np.pi, -2 * phase
    flips: list[tuple[Steps, Steps]] = [
        ([("x",)], [("x",)]),
        ([("ry", pi)], [("ry", -pi)]),
        ([("rx", pi)], [("rx", -pi)]),
        ([("sx",), ("sx",)], [("sx",), ("sx",)]),
    ]
    recipes: list[Steps] = [
        [("rz", turn)],
        *([*up, (name, phase), *down] for name in ("p", "u1") for up, down in flips),
        [("u", pi, phase, 0), ("u", -pi, 0, 0)],
        [("u3", pi, phase, 0), ("u3", -pi, 0, 0)],
        [("r", pi, phase), ("r", -pi, 0)],
        [("h",), ("rx", turn), ("h",)],
        [("ry", pi / 2), ("rx", turn), ("ry", -pi / 2)],
    ]
    if phase == pi:
        recipes.insert(0, [("ry", 2 * pi)])
    return next((steps for steps in recipes if all(step[0] in basis for step in steps)), None)


def absorbed(circuit: QuantumCircuit, phase: float) -> bool:
    """An RZ at the very start takes up any phase, and any rotation a minus sign."""
    for index, step in enumerate(circuit.data):
        if step.name == "rz" and index == 0:
            angle = step.params[0] - 2 * phase
        elif step.name in ("rx", "ry", "rz") and phase == np.pi:
            angle = step.params[0] - np.copysign(2 * np.pi, step.params[0])
        else:
            continue
        if abs(angle) < NEGLIGIBLE and index == 0:
            del circuit.data[index]
        else:
            circuit.data[index] = step.replace(operation=step.operation.base_class(float(angle)))
        return True
    return False


def opening_for(
    circuit: QuantumCircuit, phase: float, basis: Collection[str] | None
) -> QuantumCircuit | None:
    """Gates that give |0...0> the phase, if the basis has any. A Clifford circuit stays one."""
    allowed = {*CLIFFORDS, "rz"} if basis is None else set(basis)
    cliffords = CLIFFORDS & allowed if circuit.count_ops().keys() <= CLIFFORDS else ()
    steps = (
        _by_fixed_gates(phase, cliffords)
        or _by_rotations(phase, allowed)
        or _by_fixed_gates(phase, allowed)
    )
    if steps is None:
        return None
    opening, gates = circuit.copy_empty_like(), get_standard_gate_name_mapping()
    for name, *angles in steps:
        opening.append(gates[name].base_class(*angles), [0])
    return opening


def _angles_as_text(angles: list[float]) -> Iterator[str]:
    """Multiples of π as such, and the others with every digit."""
    fractions = (part.tolist() for part in as_fractions(np.array(angles), ROUNDING))
    for angle, above, below in zip(angles, *fractions, strict=True):
        if not below:
            # OpenQASM 2 has no 1e-05.
            yield text if "e" not in (text := repr(angle)) else np.format_float_positional(angle)
        else:
            multiple = {0: "0", 1: "pi", -1: "-pi"}.get(above, f"{above}*pi")
            yield multiple if below == 1 else f"{multiple}/{below}"


def _gates(circuit: QuantumCircuit, form: str) -> list[Gate]:
    position = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    steps = [(step.name, step.qubits, step.params) for step in circuit.data]
    angles = _angles_as_text([float(angle) for *_, params in steps for angle in params])
    return [
        Gate(
            RENAMED[form].get(name, name),
            tuple(position[qubit] for qubit in qubits),
            ", ".join([next(angles) for _ in params]) or None,
        )
        for name, qubits, params in steps
    ]


def _python(gates: list[Gate], qubits: int, phase: str) -> list[str]:
    lines = header(qubits, "python").splitlines()
    if classes := sorted({NO_METHOD[gate.name] for gate in gates if gate.name in NO_METHOD}):
        lines.insert(2, f"from qiskit.circuit.library import {', '.join(classes)}")
    if phase != "0":
        lines.append(f"qc.global_phase = {phase}")
    return lines + [
        f"qc.append({NO_METHOD[gate.name]}({gate.angle}), {list(gate.qubits)})"
        if gate.name in NO_METHOD
        else gate_line(gate, "python")
        for gate in gates
    ]


def _qasm(gates: list[Gate], qubits: int, phase: str, form: str) -> list[str]:
    if form == "qasm2":
        *lines, register = header(qubits, "qasm").splitlines()
    else:
        lines, register = ["OPENQASM 3.0;", 'include "stdgates.inc";'], f"qubit[{qubits}] q;"
    missing = {gate.name for gate in gates} - (IN_STDGATES if form == "qasm3" else set())
    lines += [definition for name, definition in DEFINITIONS.items() if name in missing]
    lines.append(register)
    if phase != "0":
        lines.append(f"// global phase: {phase}" if form == "qasm2" else f"gphase({phase});")
    return lines + [gate_line(gate, "qasm") for gate in gates]


def as_text(circuit: QuantumCircuit, form: str, basis: Collection[str] | None = None) -> str:
    """Some loaders drop a qubit that has no gate, so it gets an `id`, if the basis allows."""
    if form == "text":
        return f"{circuit.draw('text')}\n"
    gates, qubits = _gates(circuit, form), circuit.num_qubits
    [phase] = _angles_as_text([float(wrapped(np.array(circuit.global_phase)))])
    if form == "python":
        return "\n".join(_python(gates, qubits, phase)) + "\n"
    if basis is None or "id" in basis:
        busy = {qubit for gate in gates for qubit in gate.qubits}
        gates += [Gate("id", (qubit,)) for qubit in range(qubits) if qubit not in busy]
    return "\n".join(_qasm(gates, qubits, phase, form)) + "\n"


def with_phase_as_gate(
    circuit: QuantumCircuit, basis: Collection[str] | None = None
) -> QuantumCircuit:
    """Adds only gates of the basis. If they cannot make the phase, it stays the circuit's own."""
    phase = float(snapped(wrapped(np.array(circuit.global_phase)), NEGLIGIBLE))
    result = circuit.copy()
    result.global_phase = 0
    if phase == 0 or absorbed(result, phase):
        return result
    opening = opening_for(result, phase, basis)
    return circuit if opening is None else result.compose(opening, front=True)
