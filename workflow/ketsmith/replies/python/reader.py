"""Untrusted Qiskit Python as a circuit. The text is never run.

`interpreter/` follows its syntax tree. What it does not understand, and could affect the circuit,
makes the sample invalid.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from qiskit import QuantumCircuit
from qiskit.exceptions import QiskitError

from ketsmith.replies.invalid import InvalidCircuit, require_width
from ketsmith.replies.python.answer import answer
from ketsmith.replies.python.circuit import Circuit
from ketsmith.replies.python.functions import Function
from ketsmith.replies.python.library import PRESET
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.scope import Scope, Undefined
from ketsmith.replies.python.statements import Interpreter
from ketsmith.replies.python.values import Undecided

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
_DECLARATION = re.compile(r"^[^#\n]*\bQuantumCircuit[ \t]*\(", re.MULTILINE)
_PRESET = {name: (value, 0) for name, value in PRESET.items()}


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
    circuits = {name for name, value in values.items() if isinstance(value, Circuit)}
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
                return answer(reading.circuits, qubits)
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


def read_python_blocks(blocks: Sequence[str], qubits: int) -> QuantumCircuit:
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


def read_python(code: str, qubits: int) -> QuantumCircuit:
    return read_python_blocks([code], qubits)
