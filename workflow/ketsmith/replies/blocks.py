"""The code in a generator's reply, block by block, without its reasoning, prose and output."""

import re
import textwrap
from typing import NamedTuple

from ketsmith.replies.invalid import MAX_BLOCKS, InvalidCircuit
from ketsmith.replies.languages import LANGUAGES, PYTHON, Language, is_python
from ketsmith.replies.quotations import without_quotations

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
    if not any(map(_SENTENCE.match, lines)) or (language is PYTHON and is_python(text)):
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
    return without_quotations(blocks, language) if len(blocks) > 1 else blocks or [text]
