"""Untrusted OpenQASM 2 as a circuit of standard gates. It reads no file and takes bounded time."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from qiskit import QuantumCircuit, qasm2, transpile

from ketsmith.quantum.definitions import DEFINITIONS, with_definitions, without_definitions
from ketsmith.replies.invalid import (
    MAX_GATES,
    MAX_NESTING,
    InvalidCircuit,
    require_length,
    require_width,
)

_COMMENT = re.compile(r"//[^\n]*")
_OTHER_INCLUDE = re.compile(r"""\binclude\b(?!\s*["']qelib1\.inc["'])""")
_REGISTER = re.compile(r"\b([qc])reg\s+\w+\s*\[\s*(\d+)")
_DEFINITION = re.compile(r"\b(?:gate|opaque)\s+(\w+)")
_HUGE_INDEX = re.compile(r"(?:\[|==|OPENQASM)\s*(?:\d+\.)?\d{7}")
_LONG_EXPRESSION = re.compile(r"(?:[-+*/^][^-+*/^;,]*){200}")
_NOT_UNITARY = re.compile(r"\b(measure|reset|if)\b")
# The gates of Qiskit's own qelib1.inc, which its exporter writes and its importer does not know.
_EXTRA_GATES = [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.builtin]
_EXTRA_GATES = [gate for gate in _EXTRA_GATES if gate.name not in ("u0", "delay")]
_UNDEFINED = frozenset(gate.name for gate in _EXTRA_GATES)
_WORD = re.compile(r"[a-z]\w*")
_QUANTUM_REGISTER = re.compile(r"\bqreg\s+(\w+)")
_ONLY_MEASURES = re.compile(r"(?:\s*+(?:creg|measure|barrier)\b[^;]*+;)*+\s*+")


def last_program(blocks: Sequence[str]) -> str:
    """The blocks from the last one that starts afresh, with a header or a register of before."""
    if len(blocks) == 1:
        return blocks[0]
    programs: list[list[str]] = [[]]
    for block in (_COMMENT.sub("", block) for block in blocks):
        before = "\n".join(programs[-1])
        registers = set(_QUANTUM_REGISTER.findall(block))
        if "OPENQASM" in block or ("include" in block and before.count("OPENQASM") != 1):
            programs.append([block])
        elif registers.intersection(_QUANTUM_REGISTER.findall(before)):
            programs.append(["" if "include" in block else before.partition("qreg")[0], block])
        else:
            programs[-1].append(block)
    declaring = [program for program in programs if any("qreg" in block for block in program)]
    program = (declaring or programs)[-1]
    # Measurements in a block of their own are a way to try the circuit out.
    while len(program) > 1 and _ONLY_MEASURES.fullmatch(program[-1]):
        program.pop()
    return "\n".join(program)


def declared_qubits(code: str) -> int:
    if _HUGE_INDEX.search(code := _COMMENT.sub("", code)):
        raise InvalidCircuit("too wide", "an index of seven digits or more")
    return sum(int(size) for kind, size in _REGISTER.findall(code) if kind == "q")


def _check_before_parsing(code: str, qubits: int) -> None:
    if _OTHER_INCLUDE.search(code):
        raise InvalidCircuit("not allowed", "only qelib1.inc may be included")
    if found := _NOT_UNITARY.search(code):
        raise InvalidCircuit("not unitary", found[1])
    declared = declared_qubits(code)
    registers = _REGISTER.findall(code)
    if sum(int(size) for kind, size in registers if kind == "c") > MAX_GATES:
        raise InvalidCircuit("too wide", "too many classical bits")
    if not registers:
        raise InvalidCircuit("no circuit", "no qreg is declared")
    require_width(declared, qubits)
    if code.count("(") > MAX_NESTING:
        depths = accumulate(1 if bracket == "(" else -1 for bracket in re.findall("[()]", code))
        if max(depths) > MAX_NESTING:
            raise InvalidCircuit("too long", "brackets are nested too deeply")
    if any(
        len(statement) > 200 and _LONG_EXPRESSION.search(statement) for statement in code.split(";")
    ):
        raise InvalidCircuit("too long", "an expression has 200 operators or more")


def _expand(circuit: QuantumCircuit) -> QuantumCircuit:
    """Replace the program's own gates by their bodies, which can double at every level."""
    flat = QuantumCircuit(circuit.num_qubits)
    pending = [(circuit, iter(circuit.data), list(range(circuit.num_qubits)))]
    for _ in range(2 * MAX_GATES):
        if not pending:
            return flat
        owner, steps, wires = pending[-1]
        if (step := next(steps, None)) is None:
            pending.pop()
            continue
        qubits = [wires[owner.find_bit(qubit).index] for qubit in step.qubits]
        if step.is_standard_gate():
            flat.append(step.operation, qubits)
        elif step.name != "barrier":
            if (body := step.operation.definition) is None:
                raise InvalidCircuit("not unitary", f"{step.name} has no definition")
            pending.append((body, iter(body.data), qubits))
    raise InvalidCircuit("too long", f"more than {MAX_GATES} gates")


def portable_qasm(circuit: QuantumCircuit, code: str | None = None) -> str:
    """Text that plain `qasm2.loads` takes: the circuit's own `code`, if that will do."""
    if code is not None and not _UNDEFINED.intersection(_WORD.findall(code)):
        return code
    text = qasm2.dumps(circuit)
    if (_UNDEFINED - DEFINITIONS.keys()).intersection(_WORD.findall(text)):
        text = qasm2.dumps(transpile(circuit, basis_gates=["u", "cx"], optimization_level=0))
    return with_definitions(text)


def read_qasm(code: str, qubits: int) -> QuantumCircuit:
    code = without_definitions(_COMMENT.sub("", code))
    _check_before_parsing(code, qubits)
    defined = set(_DEFINITION.findall(code))
    if len(defined) > MAX_NESTING:
        raise InvalidCircuit("too long", f"more than {MAX_NESTING} gate definitions")
    used = set(_WORD.findall(code)) - defined
    extra = [gate for gate in _EXTRA_GATES if gate.name in used]
    try:
        circuit = qasm2.loads(code, include_path=(), custom_instructions=extra)
        steps = list(circuit.data)  # Qiskit makes them anew on every pass
        if not all(step.is_standard_gate() for step in steps):
            steps = list((circuit := _expand(circuit)).data)
    except (qasm2.QASM2ParseError, ArithmeticError, ValueError, TypeError) as error:
        raise InvalidCircuit("syntax", str(error).strip("'\"")) from None
    except RecursionError:
        raise InvalidCircuit("too long", "an expression is nested too deeply") from None
    require_length(len(steps))
    if not all(math.isfinite(angle) for step in steps for angle in step.params):
        raise InvalidCircuit("not unitary", "an angle is not finite")
    return circuit
