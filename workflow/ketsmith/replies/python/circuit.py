"""The reader's stand-ins for Qiskit's registers and circuits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ketsmith.replies.invalid import require_length
from ketsmith.replies.python.gates import DELEGATING, TRIAL, Gate, Step, require_room, whole_number
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Live


@dataclass(frozen=True)
class Bit:
    register: str
    index: int
    quantum: bool


@dataclass(frozen=True)
class Register:
    name: str
    size: int
    quantum: bool

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Bit]:
        return (Bit(self.name, index, self.quantum) for index in range(self.size))

    def __getitem__(self, key: Any) -> Bit | list[Any]:
        if isinstance(key, slice):
            return list(self)[key]
        if isinstance(key, list):
            return [self[whole_number(index)] for index in key]
        return Bit(self.name, range(self.size)[key], self.quantum)


class Source(NamedTuple):
    """A circuit that went into another, and its length at the time."""

    circuit: "Tape"
    length: int


@dataclass(eq=False)
class Tape(Live):
    """What a program holds in place of a `QuantumCircuit`: a recording of its steps."""

    block: int  # the code block that last added a gate to it, or made it
    registers: list[Register] = field(default_factory=list)
    qubits: list[Bit] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    kept: bool = True  # false of a result that the program throws away
    looked_at: bool = False  # since its last gate

    def look_at(self) -> None:
        self.kept = self.looked_at = True

    def add_register(self, reading: Reading, register: Register) -> None:
        if any(register.name == other.name for other in self.registers):
            raise ValueError(f"there is a register named {register.name} already")
        reading.spend(len(self.registers))
        self.registers.append(register)
        if register.quantum:
            reading.change_circuit()
            require_room(reading, len(self.qubits) + register.size)
            self.qubits += register

    def _place(self, qubit: Any) -> int:
        if isinstance(qubit, Bit):
            if qubit not in self.qubits:
                raise ValueError(f"{qubit.register}[{qubit.index}] is no qubit of the circuit")
            return self.qubits.index(qubit)
        index, width = whole_number(qubit), len(self.qubits)
        if not -width <= index < width:
            raise IndexError(f"index {index} is out of range for {width} qubits")
        return index % width

    def places(self, reading: Reading, qubits: Any) -> list[int]:
        """The indices of one qubit or of several, in any of the ways that Qiskit takes them."""
        if isinstance(qubits, slice):
            return list(range(len(self.qubits))[qubits])
        if isinstance(qubits, list | tuple | set | range | Register | np.ndarray):
            reading.spend(len(qubits))
            return [self._place(qubit) for qubit in qubits]
        return [self._place(qubits)]

    def add(self, reading: Reading, gate: Gate, qubits: Sequence[int]) -> None:
        reading.change_circuit()
        if not gate.width and any(step.name in DELEGATING for step in gate.steps):
            qubits = ()
        if len(qubits) != gate.width or len(set(qubits)) != gate.width:
            raise ValueError(f"the gate needs {gate.width} different qubits, and has {qubits}")
        reading.spend(len(gate.steps) + len(gate.sources))
        self.steps += [step.on(qubits) for step in gate.steps]
        require_length(len(self.steps))
        self.sources += gate.sources
        self.block, self.looked_at = reading.block, False

    def broadcast(self, reading: Reading, gate: Gate, arguments: Sequence[Any]) -> None:
        """Add the gate once for each row of the arguments, which may be lists of qubits."""
        width = len(self.qubits)
        if all(type(qubit) is int and 0 <= qubit < width for qubit in arguments):
            self.add(reading, gate, arguments)
            return
        columns = [self.places(reading, argument) for argument in arguments]
        if not all(columns):
            raise ValueError("a gate is given an empty list of qubits")
        if len(columns) == 2:
            rows = max(map(len, columns))
            columns = [column * rows if len(column) == 1 else column for column in columns]
        for row in zip(*columns, strict=True) if columns else [()]:
            self.add(reading, gate, row)

    def measure(self, reading: Reading, qubits: Sequence[int]) -> None:
        reading.change_circuit()
        reading.spend(len(qubits))
        name = "measure" if reading.block == self.block else TRIAL
        self.steps += [Step(name, (), (qubit,)) for qubit in qubits]
        require_length(len(self.steps))

    def as_gate(self, reading: Reading) -> Gate:
        reading.make_room(len(self.steps))
        return Gate(len(self.qubits), tuple(self.steps), (Source(self, len(self.steps)),))


# Python's errors name a value's type, and they are shown to people who know of no tape.
Tape.__name__ = Tape.__qualname__ = "Circuit"


def new_circuit(reading: Reading, registers: Sequence[Register], kept: bool = True) -> Tape:
    reading.change_circuit()
    reading.spend(10)
    circuit = Tape(reading.block, kept=kept)
    reading.circuits.append(circuit)
    for register in registers:
        circuit.add_register(reading, register)
    return circuit


def circuit_of(reading: Reading, gate: Gate, like: Tape | None = None) -> Tape:
    """A new circuit that holds the gate, on the registers of `like` if there is one."""
    registers = like.registers if like else [Register("q", gate.width, True)]
    circuit = new_circuit(reading, registers, kept=False)
    circuit.add(reading, gate, range(gate.width))
    return circuit
