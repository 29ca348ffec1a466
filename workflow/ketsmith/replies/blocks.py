"""The code in a generator's reply, block by block, without its reasoning, prose and output.

All that comes before a closing mark of reasoning with no opening one is dropped too. Without
fences, the code runs from its first line to the end, less the sentences in between.
"""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass
from typing import NamedTuple

from ketsmith.replies.invalid import MAX_BLOCKS, InvalidCircuit
from ketsmith.replies.python.reader import ADDING_GATES

_OUTPUT = re.compile(r"\s*+(?:Statevector|array|OrderedDict|Counter)\(")
_CALL_OR_ASSIGNMENT = re.compile(r"\w\(|[\w\]] *+[-+*/&]?=", re.ASCII)
_THOUGHT = "think|thinking|thought|reasoning|scratchpad"
_REASONING_MARK = re.compile(
    rf"(?P<opens><(?:{_THOUGHT})>|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis)"
    rf"|</(?:{_THOUGHT})>|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
)
_ANSWER_MARK = re.compile(r"</?answer>|<\|(?:begin|end)_of_solution\|>|<\|return\|>")
_SHELL_LINE = re.compile(r"\n(?:[!%]?pip3? install|%matplotlib)\b.*")
_FENCE = re.compile(r"```+|\n[ \t]*+~~~+")
_TAG = re.compile(r"""[ \t]*+([\w.+-]*+)(?: [\d.]+| \w+=["'][^\n]*|:\w+\.\w+)?[ \t]*\n""")
_SENTENCE = re.compile(r"(?:[-*#]+ |\d+\. )?\**[A-Z][a-z']*\**(?:[,:]?\** +[A-Za-z`]|[.!:]\**$)")


def _is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


@dataclass(frozen=True)
class Language:
    """How its code is told from prose and from a program's output."""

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
        return acts and (tagged or _is_python(text))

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
    gate=_line(rf"(?:\[ *+)?\w++\.(?:{'|'.join(ADDING_GATES)})\("),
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


def _shows_its_circuit(statements: list[str]) -> bool:
    return statements[-1].startswith(("print(", "return", "display(")) or ".draw(" in statements[-1]


def _without_quotations(blocks: list[str], language: Language) -> list[str]:
    """An explanation may follow a whole program and show its lines again. They add no gates."""
    statements = [language.statements(block) for block in blocks]
    gates = [language.gate_statements(block) for block in blocks]
    declares = [any(language.declaration in line for line in lines) for lines in statements]
    for program in range(len(blocks)):
        if not (gates[program] and declares[program]):
            continue
        lines, later = set(statements[program]), range(program + 1, len(blocks))
        quoted = [index for index in later if lines.issuperset(statements[index])]
        others = [index for index in later if index not in quoted]
        if not quoted or any(gates[index] for index in others):
            continue
        repeating = [index for index in quoted if gates[index]]
        if repeating and declares[repeating[-1]]:
            continue  # a program of its own, such as a correction that drops or moves a gate
        repeated = [gate for index in repeating for gate in gates[index]]
        # A reply that builds in steps and shows the circuit does so after its last step too.
        finished = _shows_its_circuit(statements[program]) and not any(
            declares[index] or _shows_its_circuit(statements[index]) for index in repeating
        )
        if repeated and repeated != gates[program] and not finished:
            raise InvalidCircuit("ambiguous", "a later block may quote gates or add them again")
        return blocks[: program + 1] + [blocks[index] for index in others]
    return blocks


class _Piece(NamedTuple):
    tag: str | None  # None outside the fences
    text: str


def _without_reasoning(text: str) -> str:
    if "<" not in text and "THINK]" not in text:
        return text
    kept, start, inside = list[str](), 0, False
    for mark in _REASONING_MARK.finditer(text):
        if mark["opens"] and not inside:
            kept.append(text[start : mark.start()])
        elif not inside:  # the chat template opened the section, so the reply only closes it
            kept = []
        start, inside = mark.end(), bool(mark["opens"])
    if inside:
        raise InvalidCircuit("cut off", "the reasoning section never ends")
    return _ANSWER_MARK.sub("\n", "\n".join([*kept, text[start:]]))


def _pieces(text: str) -> list[_Piece]:
    pieces = []
    for index, part in enumerate(_FENCE.split("\n" + text)):
        if index % 2 == 0:
            pieces.append(_Piece(None, part if index else part[1:]))
        elif tag := _TAG.match(part):
            pieces.append(_Piece(tag[1].lower(), textwrap.dedent(part[tag.end() :])))
        else:
            pieces.append(_Piece("", textwrap.dedent(part)))
    return pieces


def _unfenced_blocks(text: str, language: Language) -> list[str]:
    """Code without fences runs from its first line to the end, less the prose in between."""
    if start := language.first_line.search(text):
        text = text[start.start() :]
    elif not language.gate.search(text):
        return []
    text = textwrap.dedent(text)
    lines = text.split("\n")
    if not any(map(_SENTENCE.match, lines)) or (language is PYTHON and _is_python(text)):
        return [text]
    runs: list[list[str]] = [[]]  # of lines between sentences
    for line in lines:
        if _SENTENCE.match(line) and not (
            line.startswith(language.comment) or language.gate.match(line)
        ):
            runs.append([])
        else:
            runs[-1].append(line)
    first, *later = (textwrap.dedent("\n".join(run)) for run in runs)
    return [first, *filter(language.is_code, later)]


def _require_no_gates_left_out(prose: str, blocks: list[str], language: Language) -> None:
    code = "\n".join(blocks)
    if not language.gate.search(code):  # then even code inside a sentence may be the circuit
        prose = prose.replace("`", "\n")
    outside = set(language.gate_statements(prose))
    if outside and not outside <= set(language.statements(code)):
        raise InvalidCircuit("ambiguous", "some gates stand outside the code blocks")


def code_blocks(text: str, language: Language) -> list[str]:
    """The blocks of code, in order. One that is never closed runs to the end of the reply."""
    text = _SHELL_LINE.sub("\n", _without_reasoning(text.replace("\r\n", "\n")))
    pieces = _pieces(text)
    # A block in the other language, such as Python that loads the OpenQASM, is no part of it.
    foreign = {tag for other in LANGUAGES.values() if other is not language for tag in other.tags}
    declaring = [p for p in pieces if p.tag is not None and language.declaration in p.text]
    declaring = [piece for piece in declaring if piece.tag not in foreign] or declaring[:1]
    blocks, prose = list[str](), ""
    for piece in pieces:
        if piece.tag is None and not declaring:
            blocks += _unfenced_blocks(piece.text, language)
        elif piece.tag is None:
            prose += f"{piece.text}\n" if blocks and piece.text else ""
        elif declaring == [piece] or (
            piece.tag not in foreign and language.is_code(piece.text, piece.tag in language.tags)
        ):
            blocks.append(piece.text)
    if len(blocks) > MAX_BLOCKS:
        raise InvalidCircuit("too long", f"more than {MAX_BLOCKS} code blocks")
    if prose:
        _require_no_gates_left_out(prose, blocks, language)
    return _without_quotations(blocks, language) if len(blocks) > 1 else blocks or [text]
