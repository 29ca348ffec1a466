"""How code in each language is told from prose and from a program's output."""

import ast
import re
import warnings
from dataclasses import dataclass

from ketsmith.replies.python.gate_methods import GATE_METHODS

_OUTPUT = re.compile(r"\s*+(?:Statevector|array|OrderedDict|Counter)\(")
_CALL_OR_ASSIGNMENT = re.compile(r"\w\(|[\w\]] *+[-+*/&]?=", re.ASCII)


def is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


@dataclass(frozen=True)
class Language:
    tags: set[str]  # on its fences
    declaration: str  # the word that makes a circuit
    comment: str
    first_line: re.Pattern[str]  # of code that has no fence
    gate: re.Pattern[str]  # a line that adds a gate
    code: re.Pattern[str]  # a line that is nothing but code

    def is_code(self, text: str, tagged: bool = False) -> bool:
        """Whether a block is to be read. A block with the language's tag may still hold output."""
        if self.gate.search(text) or self.code.search(text):
            return True
        if self is not PYTHON:
            return tagged
        if text.strip() == "...":
            return tagged
        acts = bool(_CALL_OR_ASSIGNMENT.search(text)) and not _OUTPUT.match(text)
        return acts and (tagged or is_python(text))

    def statements(self, code: str) -> list[str]:
        """Without comments and spaces, to be compared."""
        lines = (line.partition(self.comment)[0] for line in code.split("\n"))
        parts = ("".join(part.split()) for line in lines for part in line.split(";"))
        return [part for part in parts if part]

    def gate_statements(self, code: str) -> list[str]:
        lines = (line.partition(self.comment)[0] for line in code.split("\n"))
        parts = (part for line in lines for part in re.split("(?<=;)", line))
        return self.statements("\n".join(filter(self.gate.search, parts)))


def _line(start: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*+(?:{start})", re.MULTILINE)


PYTHON = Language(
    tags={"python", "python3", "py", "ipython", "qiskit"},
    declaration="QuantumCircuit",
    comment="#",
    first_line=_line(r"import \w|from [\w.]+ import|def \w|\w++ *="),
    gate=_line(rf"(?:\[ *+)?\w++\.(?:{'|'.join([*GATE_METHODS, 'append', 'compose'])})\("),
    code=_line(r"import \w|from [\w.]+ import|def \w++\(|\w++\.\w++\(|\w++ *+= *+QuantumCircuit\("),
)
_QASM_GATE = (
    r"(?!(?:[qc]reg|barrier|import|print|return)\b)[A-Za-z]\w*+(?: *+\([^;\n]*\) *+| ++)"
    r"[a-z]\w*+(?: *+\[\d+\](?=[ \t]*+(?:[,;]|$))|(?= *+(?:, *+\w++ *+)*+;))"
)
QASM = Language(
    tags={"qasm", "qasm2", "openqasm", "openqasm2", "openqasm2.0"},
    declaration="qreg",
    comment="//",
    first_line=_line(r"OPENQASM \d[\d.]*;|include\b|qreg\b"),
    gate=re.compile(rf"(?:^|;)[ \t]*+{_QASM_GATE}", re.MULTILINE),
    code=_line(r"(?:OPENQASM|include|[qc]reg|gate|measure|reset|if)\b[^\n]*[;{]"),
)
LANGUAGES = {"python": PYTHON, "qasm": QASM}
