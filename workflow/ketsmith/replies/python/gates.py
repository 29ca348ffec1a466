"""Gate objects as sequences of Qiskit's standard gates, with their inverses and controls."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate as QiskitGate
from qiskit.circuit.library import get_standard_gate_name_mapping

from ketsmith.replies.invalid import (
    InvalidCircuit,
    not_allowed,
    require_length,
    require_width,
)
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Linear, require_known

MAX_ANGLE = 1e15
STANDARD = {
    name: gate
    for name, gate in get_standard_gate_name_mapping().items()
    if isinstance(gate, QiskitGate)
}
# These take the wanted vector or matrix, and leave it to Qiskit to find the gates.
DELEGATING = {"initialize", "prepare_state", "unitary", "isometry", "iso", "diagonal", "squ", "uc"}
DELEGATING |= {"set_statevector", "set_unitary", "Initialize", "StatePreparation", "UnitaryGate"}
DELEGATING |= {"Isometry", "Diagonal", "DiagonalGate", "UCGate", "UCRYGate", "UCRZGate"}
TRIAL = "trial"  # a measurement in a later code block than the gates, to try the circuit out
MEASUREMENTS = {"measure", TRIAL}


class Step(NamedTuple):
    name: str  # of a standard gate, or one of MEASUREMENTS or DELEGATING
    angles: tuple[Any, ...] = ()
    qubits: tuple[int, ...] = ()

    def on(self, qubits: Sequence[int]) -> "Step":
        return Step(self.name, self.angles, tuple(map(qubits.__getitem__, self.qubits)))


@dataclass(frozen=True, eq=False)
class Gate:
    width: int
    steps: tuple[Step, ...]
    sources: tuple[Any, ...] = ()  # the circuits that it was made from


def angle(value: Any) -> float | Linear:
    if type(value) is float and abs(value) < MAX_ANGLE:
        return value
    require_known(value)
    if isinstance(value, Linear):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, int | float | np.integer | np.floating):
        raise TypeError(f"an angle must be a real number, not {type(value).__name__}")
    if not abs(float(value)) < MAX_ANGLE:
        raise not_allowed("an angle must be finite and of ordinary size")
    return float(value)


def whole_number(value: Any) -> int:
    require_known(value)
    return operator.index(value)


def require_room(reading: Reading, width: int) -> None:
    if width < 0:
        raise ValueError("a negative number of qubits")
    if width > reading.qubits:
        require_width(width, reading.qubits)


def standard(name: str, angles: Sequence[Any] = ()) -> Gate:
    model = STANDARD[name]
    if len(angles) != len(model.params):
        raise TypeError(f"{name} takes {len(model.params)} angles")
    step = Step(name, tuple(map(angle, angles)), tuple(range(model.num_qubits)))
    return Gate(model.num_qubits, (step,))


def fixed_angles(step: Step) -> list[Any]:
    if Linear in map(type, step.angles):
        raise not_allowed("a Parameter has no value")
    return list(map(angle, step.angles))


def _as_qiskit(step: Step) -> QiskitGate:
    model = STANDARD[step.name]
    return model.base_class(*fixed_angles(step)) if step.angles else model


def steps_of(reading: Reading, circuit: QuantumCircuit) -> Iterator[Step]:
    if circuit.global_phase:
        yield Step("global_phase", (float(circuit.global_phase),))
    for item in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in item.qubits]
        yield from (step.on(qubits) for step in _unrolled(reading, item.operation))


def _unrolled(reading: Reading, gate: QiskitGate) -> Iterator[Step]:
    reading.spend(20)
    if gate.name in STANDARD:
        yield Step(gate.name, tuple(map(float, gate.params)), tuple(range(gate.num_qubits)))
    else:
        yield from steps_of(reading, gate.definition)


def _collected(steps: Iterable[Step]) -> tuple[Step, ...]:
    found = []
    for step in steps:
        found.append(step)
        require_length(len(found))
    return tuple(found)


def _undone(reading: Reading, step: Step) -> Iterable[Step]:
    if step.name in MEASUREMENTS:
        raise InvalidCircuit("not unitary", "measure")
    if step.name in DELEGATING:
        return [step]
    return (inner.on(step.qubits) for inner in _unrolled(reading, _as_qiskit(step).inverse()))


def inverse(reading: Reading, gate: Gate, annotated: bool = False) -> Gate:
    steps = (inner for step in reversed(gate.steps) for inner in _undone(reading, step))
    return replace(gate, steps=_collected(steps))


def power(reading: Reading, gate: Gate, exponent: Any, annotated: bool = False) -> Gate:
    if not isinstance(exponent, int | np.integer):
        raise not_allowed("a power of a gate must be a known whole number")
    base, times = gate if exponent >= 0 else inverse(reading, gate), abs(int(exponent))
    require_length(len(base.steps) * times)
    reading.spend(len(base.steps) * times)
    return replace(base, steps=base.steps * times)


def _under_control(reading: Reading, step: Step, controls: int) -> Iterable[Step]:
    if step.name in MEASUREMENTS:
        raise InvalidCircuit("not unitary", "measure")
    if step.name in DELEGATING:
        return [step]
    qubits = [*range(controls), *(controls + qubit for qubit in step.qubits)]
    if step.name == "global_phase":  # under control, it is a phase on the controls
        step, controls = step._replace(name="p"), controls - 1
    gate = _as_qiskit(step)
    if controls:
        gate = gate.control(controls, annotated=False)
        reading.spend(50 if gate.name in STANDARD else 2000)  # Qiskit synthesises these
    return (inner.on(qubits) for inner in _unrolled(reading, gate))


def control(
    reading: Reading,
    gate: Gate,
    num_ctrl_qubits: Any = 1,
    label: Any = None,
    ctrl_state: Any = None,
    annotated: Any = None,
) -> Gate:
    """The controls come first. A control on 0 is written with an X before and after."""
    controls = whole_number(num_ctrl_qubits)
    if controls < 1:
        raise ValueError("a controlled gate needs a control")
    require_room(reading, controls + gate.width)
    if isinstance(ctrl_state, str):
        if len(ctrl_state) != controls:
            raise ValueError("ctrl_state needs one bit for each control")
        ctrl_state = int(ctrl_state, 2)
    bits = 2**controls - 1 if ctrl_state is None else whole_number(ctrl_state)
    if not 0 <= bits < 2**controls:
        raise ValueError("ctrl_state is out of range")
    flips = tuple(Step("x", (), (qubit,)) for qubit in range(controls) if not bits >> qubit & 1)
    steps = (inner for step in gate.steps for inner in _under_control(reading, step, controls))
    return Gate(controls + gate.width, flips + _collected(steps) + flips, gate.sources)
