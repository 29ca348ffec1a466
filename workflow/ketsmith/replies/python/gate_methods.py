"""The methods that add a gate to a circuit, such as `qc.h(0)` and `qc.mcx([0, 1], 2)`."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from qiskit import QuantumCircuit

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.circuit import Tape
from ketsmith.replies.python.gates import DELEGATING, STANDARD, Gate, Step, control, standard
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Unknown

_SIGNATURES = {
    name: inspect.signature(method)
    for name, gate in STANDARD.items()
    if gate.num_qubits and callable(method := getattr(QuantumCircuit, name, None))
}
_FORMER_NAMES = {"cnot": "cx", "toffoli": "ccx", "fredkin": "cswap", "i": "id", "iden": "id"}
_FORMER_GATES = ("u1", "u2", "u3", "cu1", "cu3")


def require_label(label: Any) -> None:
    """One argument too many lands in a gate's label, and Qiskit refuses it there."""
    if not isinstance(label, str | Unknown | None):
        raise TypeError("a gate is given too many arguments, or a label that is no string")


def open_controls(reading: Reading, gate: Gate, ctrl_state: Any) -> Gate:
    """A standard controlled gate, with its controls on the given bits."""
    if ctrl_state is None:
        return gate
    controls = getattr(STANDARD[gate.steps[0].name], "num_ctrl_qubits", 0)
    flips = control(reading, Gate(0, ()), controls, ctrl_state=ctrl_state).steps
    half = len(flips) // 2
    return Gate(gate.width, flips[:half] + gate.steps + flips[half:])


def _standard(name: str, reading: Reading, circuit: Tape, /, *given: Any, **named: Any) -> None:
    angles, width, ctrl_state = len(STANDARD[name].params), STANDARD[name].num_qubits, None
    if named or len(given) != angles + width:
        if name not in _SIGNATURES:
            raise TypeError(f"{name} takes {angles} angles and {width} qubits")
        bound = _SIGNATURES[name].bind(None, *given, **named).arguments
        given, ctrl_state = tuple(bound.values())[1:], bound.get("ctrl_state")
        require_label(bound.get("label"))
    gate = open_controls(reading, standard(name, given[:angles]), ctrl_state)
    circuit.broadcast(reading, gate, given[angles : angles + width])


def _controlled(
    reading: Reading, circuit: Tape, gate: Gate, controls: Any, target: Any, ctrl_state: Any
) -> None:
    places = circuit.places(reading, controls)
    gate = control(reading, gate, len(places), ctrl_state=ctrl_state)
    circuit.add(reading, gate, places + circuit.places(reading, target))


def _mcx(
    reading: Reading,
    circuit: Tape,
    control_qubits: Any,
    target_qubit: Any,
    ancilla_qubits: Any = None,
    mode: Any = None,
    ctrl_state: Any = None,
) -> None:
    if mode not in (None, "noancilla"):
        raise not_allowed("mcx with ancillas")
    _controlled(reading, circuit, standard("x"), control_qubits, target_qubit, ctrl_state)


def _mcp(
    reading: Reading,
    circuit: Tape,
    lam: Any,
    control_qubits: Any,
    target_qubit: Any,
    ctrl_state: Any = None,
) -> None:
    _controlled(reading, circuit, standard("p", [lam]), control_qubits, target_qubit, ctrl_state)


def _rotation(
    name: str,
    reading: Reading,
    circuit: Tape,
    /,
    theta: Any,
    q_controls: Any,
    q_target: Any,
    q_ancillae: Any = None,
    mode: Any = None,
    use_basis_gates: Any = False,
) -> None:
    if q_ancillae is not None or mode not in (None, "noancilla"):
        raise not_allowed(f"mc{name} with ancillas")
    _controlled(reading, circuit, standard(name, [theta]), q_controls, q_target, None)


def _mcrz(
    reading: Reading,
    circuit: Tape,
    lam: Any,
    q_controls: Any,
    q_target: Any,
    use_basis_gates: Any = False,
) -> None:
    _rotation("rz", reading, circuit, lam, q_controls, q_target)


def _pauli(reading: Reading, circuit: Tape, pauli_string: Any, qubits: Any) -> None:
    if not isinstance(pauli_string, str):
        raise not_allowed("pauli needs a known string")
    names = [{"I": "id", "X": "x", "Y": "y", "Z": "z"}[letter] for letter in pauli_string[::-1]]
    steps = tuple(Step(name, (), (index,)) for index, name in enumerate(names))
    circuit.add(reading, Gate(len(steps), steps), circuit.places(reading, qubits))


def _delegate(name: str, reading: Reading, circuit: Tape, /, *_: Any, **__: Any) -> None:
    circuit.add(reading, Gate(0, (Step(name),)), ())


GATE_METHODS: dict[str, Callable[..., None]] = {
    **{name: partial(_standard, name) for name in (*_SIGNATURES, *_FORMER_GATES)},
    **{former: partial(_standard, name) for former, name in _FORMER_NAMES.items()},
    **{name: partial(_delegate, name) for name in DELEGATING if name.islower()},
    "mcx": _mcx,
    "mct": _mcx,
    "mcp": _mcp,
    "mcrx": partial(_rotation, "rx"),
    "mcry": partial(_rotation, "ry"),
    "mcrz": _mcrz,
    "pauli": _pauli,
}
