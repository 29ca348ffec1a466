"""The classes of Qiskit that a program can build circuits from."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from qiskit.synthesis import synth_qft_full

from ketsmith.replies.invalid import MAX_GATES, InvalidCircuit, not_allowed
from ketsmith.replies.python.circuit import Register, Tape, circuit_of, new_circuit
from ketsmith.replies.python.gate_methods import open_controls, require_label
from ketsmith.replies.python.gates import (
    DELEGATING,
    STANDARD,
    Gate,
    Step,
    angle,
    control,
    require_room,
    standard,
    steps_of,
    whole_number,
)
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Linear


def _register(quantum: bool, reading: Reading, /, size: Any, name: Any = None) -> Register:
    size = whole_number(size)
    if quantum:
        require_room(reading, size)
    elif not 0 <= size <= MAX_GATES:
        raise InvalidCircuit("too wide", "too many classical bits")
    reading.spend(size)
    return Register(name if isinstance(name, str) else f"unnamed{reading.steps}", size, quantum)


def _circuit(
    reading: Reading, *wires: Any, name: Any = None, global_phase: Any = 0, metadata: Any = None
) -> Tape:
    registers = list(wires)
    if not all(isinstance(wire, Register) for wire in wires):
        if len(wires) > 2:
            raise not_allowed("a circuit is made from two numbers or from registers")
        registers = [_register(True, reading, wires[0], "q")]
    circuit = new_circuit(reading, registers)
    if phase := angle(global_phase):
        circuit.add(reading, standard("global_phase", [phase]), ())
    return circuit


def _standard_gate(name: str, reading: Reading, /, *given: Any, **named: Any) -> Gate:
    reading.spend(50)
    # The class's own signature is its metaclass's, which takes anything.
    bound = inspect.signature(STANDARD[name].base_class.__init__).bind(None, *given, **named)
    bound.apply_defaults()
    require_label(bound.arguments.get("label"))
    angles = list(bound.arguments.values())[1 : 1 + len(STANDARD[name].params)]
    return open_controls(reading, standard(name, angles), bound.arguments.get("ctrl_state"))


def _mcx_gate(
    reading: Reading, num_ctrl_qubits: Any, label: Any = None, ctrl_state: Any = None
) -> Gate:
    return control(reading, standard("x"), num_ctrl_qubits, ctrl_state=ctrl_state)


def _mcphase_gate(
    reading: Reading, lam: Any, num_ctrl_qubits: Any, label: Any = None, ctrl_state: Any = None
) -> Gate:
    return control(reading, standard("p", [lam]), num_ctrl_qubits, ctrl_state=ctrl_state)


def _fourier_gate(reading: Reading, num_qubits: Any, **options: int) -> Gate:
    require_room(reading, width := whole_number(num_qubits))
    reading.spend(200)
    return Gate(width, tuple(steps_of(reading, synth_qft_full(width, **options))))


def _fourier_circuit(
    reading: Reading,
    num_qubits: Any,
    approximation_degree: Any = 0,
    do_swaps: Any = True,
    inverse: Any = False,
    insert_barriers: Any = False,
    name: Any = None,
) -> Tape:
    gate = _fourier_gate(
        reading,
        num_qubits,
        approximation_degree=max(0, whole_number(approximation_degree)),
        do_swaps=bool(whole_number(do_swaps)),
        inverse=bool(whole_number(inverse)),
    )
    return circuit_of(reading, gate)


def _name(name: Any) -> str:
    if not isinstance(name, str):
        raise not_allowed("a parameter needs a known name")
    return name


def _parameter_vector(reading: Reading, name: Any, length: Any = 0) -> tuple[Linear, ...]:
    reading.spend(max(0, whole_number(length)))
    return tuple(Linear.parameter((_name(name), index)) for index in range(length))


def _delegating_gate(name: str, /, *_: Any, **__: Any) -> Gate:
    return Gate(0, (Step(name),))


QISKIT: dict[str, Callable[..., Any]] = {
    "QuantumCircuit": _circuit,
    "QuantumRegister": partial(_register, True),
    "AncillaRegister": partial(_register, True),
    "ClassicalRegister": partial(_register, False),
    "Parameter": lambda _, name: Linear.parameter((_name(name), -1)),
    "ParameterVector": _parameter_vector,
    **{gate.base_class.__name__: partial(_standard_gate, name) for name, gate in STANDARD.items()},
    **{name: partial(_delegating_gate, name) for name in DELEGATING if not name.islower()},
    "MCXGate": _mcx_gate,
    "C3XGate": lambda reading, **named: _mcx_gate(reading, 3, **named),
    "MCPhaseGate": _mcphase_gate,
    "QFTGate": lambda reading, num_qubits: _fourier_gate(reading, num_qubits),
    "QFT": _fourier_circuit,
}
