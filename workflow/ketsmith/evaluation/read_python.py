"""Untrusted Qiskit Python as a circuit. The text is never run.

Its syntax tree is walked, and anything that is not listed here makes the sample invalid.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import Gate
from qiskit.circuit.exceptions import CircuitError
from qiskit.circuit.library import get_standard_gate_name_mapping

from ketsmith.evaluation.invalid import MAX_GATES, InvalidCircuit, require_width

MAX_STEPS = 20 * MAX_GATES
MAX_NUMBER = 1e15
MODULES = {"qiskit", "qiskit_aer", "numpy", "math"}
GATES = {
    name
    for name, gate in get_standard_gate_name_mapping().items()
    if isinstance(gate, Gate) and callable(getattr(QuantumCircuit, name, None)) and gate.num_qubits
}
FORMER_NAMES = {"cnot": "cx", "toffoli": "ccx", "fredkin": "cswap", "i": "id"}
NOT_UNITARY = {"measure", "measure_all", "measure_active", "reset", "initialize"}
# Calls that only look at a finished circuit. What they return can be looked at in turn.
VIEWERS = {"print", "Statevector", "Aer", "BasicAer", "AerSimulator", "execute", "transpile"}
VIEWING_METHODS = {"draw", "barrier", "depth", "count_ops", "save_statevector"}
VIEW = object()


def _power(base: float, exponent: float) -> float:
    power = math.pow(base, exponent)  # overflows at once where integers would grow for ever
    return int(power) if isinstance(base + exponent, int) and exponent >= 0 else power


ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
MATHS: dict[str, Any] = {
    "pi": math.pi,
    "tau": math.tau,
    **{name: getattr(math, name) for name in ("sqrt", "sin", "cos", "tan", "exp", "radians")},
    **{name: getattr(math, name) for name in ("acos", "asin", "atan")},
    **{f"arc{name}": getattr(math, f"a{name}") for name in ("cos", "sin", "tan")},
    "deg2rad": math.radians,
}


def _refuse(what: str) -> InvalidCircuit:
    return InvalidCircuit("not allowed", what)


def _number(value: Any) -> float:
    if not isinstance(value, int | float) or not abs(value) < MAX_NUMBER:
        raise _refuse("only finite real numbers of ordinary size may be computed with")
    return value


def _range(*bounds: int) -> list[int]:
    if len(range(*bounds)) > MAX_GATES:
        raise InvalidCircuit("too long", "a range is too long")
    return list(range(*bounds))


class _Reader:
    def __init__(self, qubits: int) -> None:
        self.qubits = qubits
        self.circuits: list[QuantumCircuit] = []
        self.steps = 0
        self.library: dict[str, Any] = {
            **MATHS,
            **dict.fromkeys(VIEWERS, VIEW),
            "QuantumCircuit": self.new_circuit,
            "QuantumRegister": self.new_register,
            "ClassicalRegister": lambda *_, **__: VIEW,
        }
        # Models often leave their imports out, so these names are known from the start.
        modules = dict.fromkeys([*MODULES, "np", "quantum_info", "circuit"], self.library)
        self.library |= modules
        self.names: dict[str, Any] = {**self.library, "range": _range, "__name__": "__main__"}

    def new_register(self, size: int, name: str | None = None) -> QuantumRegister:
        if size > self.qubits:
            require_width(size, self.qubits)
        return QuantumRegister(size)

    def new_circuit(self, *wires: Any, name: str | None = None) -> QuantumCircuit:
        registers = [wire for wire in wires if isinstance(wire, QuantumRegister)]
        registers = registers or [self.new_register(wires[0])]
        require_width(sum(map(len, registers)), self.qubits)
        if self.circuits:
            raise _refuse("a second circuit")
        self.circuits.append(QuantumCircuit(*registers))
        return self.circuits[0]

    def add_gate(self, name: str, *arguments: Any, **keywords: Any) -> None:
        circuit = self.circuits[0]
        getattr(circuit, name)(*arguments, **keywords)
        if circuit.data and circuit.data[-1].name not in GATES:
            raise _refuse("a control on 0")
        if len(circuit.data) > MAX_GATES:
            raise InvalidCircuit("too long", f"more than {MAX_GATES} gates")

    def attribute(self, owner: Any, name: str) -> Any:
        if owner is VIEW and name not in {*GATES, *FORMER_NAMES, *NOT_UNITARY, "append", "compose"}:
            return VIEW
        if owner is self.library and name in self.library:
            return self.library[name]
        if isinstance(owner, QuantumCircuit):
            if name in NOT_UNITARY:
                raise InvalidCircuit("not unitary", name)
            if (gate := FORMER_NAMES.get(name, name)) in GATES:
                return partial(self.add_gate, gate)
            if name in ("qubits", "num_qubits"):
                return getattr(owner, name)
            if name in VIEWING_METHODS:
                return VIEW
        raise _refuse(f"the attribute {name}")

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise InvalidCircuit("too long", "the program takes too many steps")

    def value(self, node: ast.expr) -> Any:
        self.count_step()
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Name(name):
                raise _refuse(f"the name {name}")
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.List(items) | ast.Tuple(items):
                values = [self.value(item) for item in items]
                # Lists of lists would let a few lines build one of exponential size.
                inner = [x for value in values if isinstance(value, list) for x in value]
                if any(isinstance(x, list) for x in inner):
                    raise _refuse("lists nested three deep")
                return values
            case ast.JoinedStr(parts):
                for part in parts:
                    self.value(part.value if isinstance(part, ast.FormattedValue) else part)
                return ""
            case ast.Subscript(owner, index):
                items = self.value(owner)
                if isinstance(items, list | QuantumRegister):
                    return items[self.value(index)]
            case ast.UnaryOp(op, operand) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](_number(self.value(operand)))
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](_number(self.value(left)), _number(self.value(right)))
            case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
                return True
            case ast.Call(function, arguments, keywords):
                callee = self.value(function)
                given = [self.value(argument) for argument in arguments]
                named = {str(keyword.arg): self.value(keyword.value) for keyword in keywords}
                return VIEW if callee is VIEW else callee(*given, **named)
        raise _refuse(f"{type(node).__name__} on line {node.lineno}")

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Tuple(targets) if isinstance(value, list):
                for inner, item in zip(targets, value, strict=True):
                    self.assign(inner, item)
            case _:
                raise _refuse(f"the assignment on line {target.lineno}")

    def bring_in(self, module: str, aliases: list[ast.alias]) -> None:
        for alias in aliases:
            if (module or alias.name).partition(".")[0] not in MODULES:
                raise _refuse(f"the module {module or alias.name}")
            if not module:
                self.names[alias.asname or alias.name] = self.library
            elif alias.name in self.library:
                self.names[alias.asname or alias.name] = self.library[alias.name]

    def call(self, function: ast.FunctionDef, *arguments: Any, **keywords: Any) -> Any:
        parameters = [parameter.arg for parameter in function.args.args]
        defaults = [self.value(default) for default in function.args.defaults]
        outer = self.names
        self.names = outer | dict(zip(reversed(parameters), reversed(defaults), strict=False))
        self.names |= dict(zip(parameters, arguments, strict=False)) | keywords
        *body, last = function.body
        if isinstance(last, ast.Return) and last.value:
            self.read(body)
            result = self.value(last.value)
        else:
            self.read(function.body)
            result = None
        self.names = outer
        return result

    def read(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.count_step()
            match statement:
                case ast.Expr(value):
                    self.value(value)
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self.assign(target, self.value(value))
                case ast.Import(aliases):
                    self.bring_in("", aliases)
                case ast.ImportFrom(module, aliases):
                    self.bring_in(module or ".", aliases)
                case ast.For(target, source, body, []):
                    items = self.value(source)
                    if not isinstance(items, list | QuantumRegister):
                        raise _refuse(f"the loop on line {statement.lineno}")
                    for item in items:
                        self.assign(target, item)
                        self.read(body)
                case ast.If(ast.Compare() as test, body, []) if self.value(test):
                    self.read(body)
                case ast.FunctionDef(name, decorator_list=[]):
                    self.names[name] = partial(self.call, statement)
                case ast.Pass():
                    pass
                case _:
                    raise _refuse(f"{type(statement).__name__} on line {statement.lineno}")


def read_python(code: str, qubits: int) -> QuantumCircuit:
    reader = _Reader(qubits)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        reader.read(tree.body)
        if not reader.circuits:
            raise InvalidCircuit("no circuit", "no QuantumCircuit is made")
        (circuit,) = reader.circuits
        for step in circuit.data:
            for angle in step.params:
                _number(angle)
    except (RecursionError, MemoryError):
        raise InvalidCircuit("too long", "the program is nested too deeply") from None
    except (
        SyntaxError,
        CircuitError,
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InvalidCircuit("syntax", str(error)) from None
    return circuit
