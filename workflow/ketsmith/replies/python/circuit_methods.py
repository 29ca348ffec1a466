"""What a program can do with a whole circuit or a gate object: combine, invert, bind, look."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ketsmith.replies.invalid import InvalidCircuit, not_allowed
from ketsmith.replies.python import gates
from ketsmith.replies.python.circuit import Register, Tape, circuit_of, new_circuit
from ketsmith.replies.python.gate_methods import GATE_METHODS
from ketsmith.replies.python.gates import MEASUREMENTS, Gate, Step
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Builtin, Key, Linear, Unknown, require_known

_NOT_UNITARY = {"reset", "if_test", "if_else", "while_loop", "switch"}
_VIEWS = {"draw", "depth", "size", "width", "count_ops", "num_nonlocal_gates", "qasm", "to_matrix"}
_VIEWS |= {"save_statevector", "save_state", "save_unitary", "save_density_matrix"}
_VIEWS |= {"save_probabilities"}
_FACTS = {"name", "label", "metadata", "num_clbits", "num_parameters"}
_MODIFIERS: dict[str, Callable[..., Gate]] = {
    "inverse": gates.inverse,
    "control": gates.control,
    "power": gates.power,
    "repeat": gates.power,
}


def _gate(reading: Reading, value: Any) -> Gate:
    require_known(value)
    if not isinstance(value, Tape | Gate):
        raise TypeError(f"a gate or a circuit is needed, not {type(value).__name__}")
    return value if isinstance(value, Gate) else value.as_gate(reading)


def _append(
    reading: Reading, circuit: Tape, instruction: Any, qargs: Any = (), cargs: Any = None
) -> None:
    require_known(qargs)
    reading.spend(len(qargs))
    circuit.broadcast(reading, _gate(reading, instruction), qargs)


def _copy(reading: Reading, circuit: Tape, *_: Any, **__: Any) -> Tape:
    copy = circuit_of(reading, circuit.as_gate(reading), circuit)
    copy.block = circuit.block
    return copy


def _changed(reading: Reading, circuit: Tape, inplace: Any) -> Tape:
    reading.change_circuit()
    return circuit if gates.whole_number(inplace) else _copy(reading, circuit)


def _compose(
    reading: Reading,
    circuit: Tape,
    other: Any,
    qubits: Any = None,
    clbits: Any = None,
    front: Any = False,
    inplace: Any = False,
    wrap: Any = False,
) -> Tape | None:
    gate, result = _gate(reading, other), _changed(reading, circuit, inplace)
    length = len(result.steps)
    result.add(
        reading, gate, result.places(reading, range(gate.width) if qubits is None else qubits)
    )
    if gates.whole_number(front):
        reading.make_room(length)
        result.steps = result.steps[length:] + result.steps[:length]
    return None if inplace else result


def _tensor(reading: Reading, circuit: Tape, other: Any) -> Tape:
    low, high = _gate(reading, other), circuit.as_gate(reading)
    width = low.width + high.width
    result = new_circuit(reading, [Register("q", width, True)], kept=False)
    result.add(reading, low, range(low.width))
    result.add(reading, high, range(low.width, width))
    return result


def _reverse_bits(reading: Reading, circuit: Tape) -> Tape:
    result = new_circuit(reading, circuit.registers[::-1], kept=False)
    result.add(reading, circuit.as_gate(reading), range(len(circuit.qubits))[::-1])
    return result


def _through_gate(
    change: Callable[..., Gate], reading: Reading, circuit: Tape, /, *given: Any, **named: Any
) -> Tape:
    gate = change(reading, circuit.as_gate(reading), *given, **named)
    return circuit_of(reading, gate, circuit if gate.width == len(circuit.qubits) else None)


def _measure(reading: Reading, circuit: Tape, qubit: Any, cbit: Any) -> None:
    circuit.measure(reading, circuit.places(reading, qubit))


def _measure_all(
    reading: Reading, circuit: Tape, inplace: Any = True, add_bits: Any = True
) -> Tape | None:
    result = _changed(reading, circuit, inplace)
    result.measure(reading, range(len(circuit.qubits)))
    return None if inplace else result


def without_final(steps: list[Step], names: Iterable[str]) -> list[Step]:
    """The steps, less those of the given names that nothing else follows on their qubits."""
    left, busy = [], set[int]()
    for step in reversed(steps):
        if step.name not in names or busy.intersection(step.qubits):
            left.append(step)
            busy.update(step.qubits)
    return left[::-1]


def _remove_measurements(reading: Reading, circuit: Tape, inplace: Any = True) -> Tape | None:
    result = _changed(reading, circuit, inplace)
    reading.spend(len(result.steps))
    result.steps = without_final(result.steps, MEASUREMENTS)
    return None if inplace else result


def _parameters(reading: Reading, circuit: Tape) -> list[Key]:
    reading.spend(len(circuit.steps))
    angles = [a for step in circuit.steps for a in step.angles if isinstance(a, Linear)]
    reading.spend(sum(len(value.terms) for value in angles))
    return sorted({key for value in angles for key, _ in value.terms})


def _key(parameter: Any) -> Key:
    if isinstance(parameter, str):
        return parameter, -1
    if not isinstance(parameter, Linear) or parameter != Linear.parameter(parameter.terms[0][0]):
        raise TypeError("only a Parameter can be given a value")
    return parameter.terms[0][0]


def _assign_parameters(
    reading: Reading, circuit: Tape, parameters: Any, inplace: Any = False
) -> Tape | None:
    require_known(reading.contents(parameters).unknown)
    keys = _parameters(reading, circuit)
    pairs: list[tuple[Key, Any]] = []
    if isinstance(parameters, dict):
        for name, given in parameters.items():
            vector = isinstance(name, tuple)
            pairs += zip(map(_key, name), given, strict=True) if vector else [(_key(name), given)]
    else:
        pairs += zip(keys, parameters, strict=True)
    values = {key: float(value) for key, value in pairs}
    if not values.keys() <= set(keys):
        raise ValueError("a value is given for a parameter that the circuit lacks")
    result = _changed(reading, circuit, inplace)
    result.steps = [
        step._replace(
            angles=tuple(a.bind(values) if isinstance(a, Linear) else a for a in step.angles)
        )
        for step in result.steps
    ]
    if not inplace:
        circuit.looked_at = False  # with its angles open, it is no rival to the result
    return None if inplace else result


def _add_register(reading: Reading, circuit: Tape, *registers: Any) -> None:
    for register in registers:
        if not isinstance(register, Register):
            raise not_allowed("add_register needs a register")
        circuit.add_register(reading, register)


def _view(name: str, reading: Reading, owner: Any, /, *given: Any, **named: Any) -> Unknown:
    reading.look_at(owner)
    return Unknown(f"the circuit's {name}")


CIRCUIT_METHODS: dict[str, Callable[..., Any]] = {
    **GATE_METHODS,
    **{name: partial(_view, name) for name in _VIEWS},
    "append": _append,
    "compose": _compose,
    "tensor": _tensor,
    "copy": _copy,
    "decompose": _copy,
    "reverse_bits": _reverse_bits,
    **{name: partial(_through_gate, change) for name, change in _MODIFIERS.items()},
    "to_gate": lambda reading, circuit, label=None: circuit.as_gate(reading),
    "to_instruction": lambda reading, circuit, label=None: circuit.as_gate(reading),
    "assign_parameters": _assign_parameters,
    "bind_parameters": _assign_parameters,
    "add_register": _add_register,
    "barrier": lambda *_, **__: None,
    "measure": _measure,
    "measure_all": _measure_all,
    "measure_active": _measure_all,
    "remove_final_measurements": _remove_measurements,
}
_GATE_OBJECT_METHODS: dict[str, Callable[..., Any]] = {
    **_MODIFIERS,
    **dict.fromkeys(("copy", "to_mutable", "to_gate"), lambda _, gate: replace(gate)),
    "to_matrix": partial(_view, "matrix"),
}


def global_phase(reading: Reading, circuit: Tape) -> Any:
    reading.spend(len(circuit.steps))
    return sum(step.angles[0] for step in circuit.steps if step.name == "global_phase")


def circuit_attribute(reading: Reading, circuit: Tape, name: str) -> Any:
    if name in CIRCUIT_METHODS:
        return Builtin(name, CIRCUIT_METHODS[name], circuit)
    match name:
        case "num_qubits":
            return len(circuit.qubits)
        case "qubits":
            return list(circuit.qubits)
        case "qregs":
            reading.spend(len(circuit.registers))
            return [register for register in circuit.registers if register.quantum]
        case "parameters":
            return [Linear.parameter(key) for key in _parameters(reading, circuit)]
        case "global_phase":
            return global_phase(reading, circuit)
        case "data":
            return Unknown("the circuit's data", live=True)
    if name in _FACTS or name in ("clbits", "cregs"):
        return Unknown(f"the circuit's {name}")
    if name in _NOT_UNITARY:
        raise InvalidCircuit("not unitary", name)
    raise not_allowed(f"the attribute {name}")


def gate_attribute(gate: Gate, name: str) -> Any:
    if name in _GATE_OBJECT_METHODS:
        return Builtin(name, _GATE_OBJECT_METHODS[name], gate)
    if name == "num_qubits" and gate.width:
        return gate.width
    if name in _FACTS:
        return Unknown(f"the gate's {name}")
    raise not_allowed(f"the attribute {name}")


def set_attribute(reading: Reading, owner: Tape | Gate, name: str, value: Any) -> None:
    if isinstance(owner, Tape) and name == "global_phase":
        change = gates.angle(value) - global_phase(reading, owner)
        owner.add(reading, gates.standard("global_phase", [change]), ())
    elif name not in ("name", "label", "metadata"):
        raise not_allowed(f"setting the attribute {name}")
