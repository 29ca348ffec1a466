"""Untrusted Qiskit Python as a circuit. The text is never run.

The interpreter follows its syntax tree. What it does not understand, and could affect the circuit,
makes the sample invalid. The rest of ketsmith imports no other module of this package.

The answer is the circuit of the target's width that went into no other. It is ambiguous if two
different ones are left, or if the program also prints or simulates such a part. A function that
needs no arguments and is never called is called once. Assertions are taken to pass.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.exceptions import QiskitError

from ketsmith.replies.invalid import InvalidCircuit, require_width
from ketsmith.replies.python.circuit import Tape
from ketsmith.replies.python.circuit_methods import without_final
from ketsmith.replies.python.gate_methods import GATE_METHODS
from ketsmith.replies.python.gates import (
    DELEGATING,
    MEASUREMENTS,
    STANDARD,
    TRIAL,
    Step,
    fixed_angles,
)
from ketsmith.replies.python.interpreter import Interpreter
from ketsmith.replies.python.library import PRESET
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.scope import Function, Scope, Undefined
from ketsmith.replies.python.values import Undecided

# Qiskit's own gate methods append these, which is much quicker than making a gate object.
_KINDS = {name: gate._standard_gate for name, gate in STANDARD.items()}
# What the program itself would raise, were it run.
_PROGRAM_ERRORS = (
    SyntaxError,
    QiskitError,
    ArithmeticError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    StopIteration,
    RuntimeError,
)
# The methods of a circuit that add gates to it, by which code is told from prose.
ADDING_GATES = (*GATE_METHODS, "append", "compose")
_DECLARATION = re.compile(r"^[^#\n]*\bQuantumCircuit[ \t]*\(", re.MULTILINE)
_PRESET = {name: (value, 0) for name, value in PRESET.items()}


def _finished(circuits: list[Tape]) -> list[Tape]:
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


def _delegates(circuit: Tape) -> bool:
    return any(step.name in DELEGATING for step in circuit.steps)


def _chosen(circuits: list[Tape], qubits: int) -> list[Step]:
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


def _answer(circuits: list[Tape], qubits: int) -> QuantumCircuit:
    """Of the circuits that a program makes, the one that it means, in Qiskit."""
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


def _names_in(node: ast.AST) -> list[str]:
    return [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def _names_stored_in(node: ast.AST) -> set[str]:
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _names_set_by(tree: ast.Module) -> set[str]:
    names = set()
    for node in tree.body:
        names |= {node.name} if isinstance(node, ast.FunctionDef) else _names_stored_in(node)
    return names


def _call_unused_functions(
    interpreter: Interpreter, trees: Sequence[ast.Module], scope: Scope
) -> None:
    """A reply may define the function that builds its circuit, and leave the call to its reader."""
    values = {name: value for name, (value, _) in scope.values.items()}
    functions = {
        name: value
        for name, value in values.items()
        if isinstance(value, Function)
        and isinstance(value.node, ast.FunctionDef)
        and value.node.name == name
    }
    if not functions:
        return
    uses = Counter(name for tree in trees for name in _names_in(tree))
    circuits = {name for name, value in values.items() if isinstance(value, Tape)}
    built = {
        circuit: len(circuit.steps) for circuit in interpreter.reading.circuits if circuit.steps
    }
    for name, function in functions.items():
        inside = _names_in(function.node)
        if uses[name] > inside.count(name):
            continue
        if not function.needs_arguments:
            if isinstance(result := interpreter.enter(function, [], {}), tuple | list | dict):
                interpreter.reading.look_at(result)
        elif "QuantumCircuit" in inside and circuits.intersection(inside).difference(
            function.parameters, _names_stored_in(function.node)
        ):
            raise InvalidCircuit("ambiguous", f"{name} builds on the circuit, but is never called")
    if any(len(circuit.steps) != length for circuit, length in built.items()):
        raise InvalidCircuit("ambiguous", "a function that is never called adds to the circuit")


def _follow(reading: Reading, earlier: Sequence[ast.Module], trees: Sequence[ast.Module]) -> None:
    interpreter, preset = Interpreter(reading), Scope(reading)
    preset.values = dict(_PRESET)
    for tree in earlier:  # their imports hold, and their variables must not pass for preset names
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                with suppress(InvalidCircuit):
                    interpreter.bring_in(statement, preset)
        for name in _names_set_by(tree):
            preset.values.pop(name, None)
    scope = Scope(reading, preset)
    for reading.block, tree in enumerate(trees):
        if interpreter.read(tree.body, scope):
            raise SyntaxError("break or continue outside a loop")
    _call_unused_functions(interpreter, trees, scope)


def _parsed(block: str) -> ast.Module:
    try:
        return ast.parse(block)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _last_program(blocks: Sequence[str], qubits: int) -> QuantumCircuit:
    declaring = [index for index, block in enumerate(blocks) if _DECLARATION.search(block)]
    start, steps = declaring[-1] if declaring else 0, 0
    while True:
        reading = Reading(qubits, steps)
        if start:
            reading.spend(sum(map(len, blocks)))  # they are parsed anew
        earlier = [_parsed(block) for block in blocks[:start]]
        try:
            _follow(reading, earlier, [ast.parse(block) for block in blocks[start:]])
            if reading.circuits or not start:
                return _answer(reading.circuits, qubits)
            start -= 1
        except Undefined as undefined:
            setting = [i for i, tree in enumerate(earlier) if undefined.name in _names_set_by(tree)]
            if not setting:
                raise
            start = setting[-1]
        except IndexError:
            if len(reading.circuits) == 1:
                require_width(len(reading.circuits[0].qubits), qubits)
            raise
        steps = reading.steps


def read_python(blocks: Sequence[str], qubits: int) -> QuantumCircuit:
    """The circuit of the last program in the blocks.

    It starts in the last block that makes a circuit, or as much earlier as its names need.
    """
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return _last_program(blocks, qubits)
    except Undecided as undecided:
        raise undecided.cause.refusal() from None
    except (RecursionError, MemoryError):
        raise InvalidCircuit("too long", "the program is nested too deeply") from None
    except _PROGRAM_ERRORS as error:
        raise InvalidCircuit("syntax", str(error)) from None
