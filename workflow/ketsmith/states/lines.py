"""The lines of a text file of states: its rows, and the titles and comments, here called notes.

A note that could say what the numbers are is either understood or refused, but never skipped.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import counts_up, plain
from ketsmith.states.columns import AMPLITUDE, PARTS, UNCLEAR, roles_of
from ketsmith.states.limits import require_short_lines
from ketsmith.states.names import is_name
from ketsmith.states.stabilisers import are_pauli_letters
from ketsmith.states.text import read_state

# A spreadsheet's #N/A, #DIV/0! or #### stands for a number, and starts no comment.
_COMMENT = re.compile(r"#(?!\w+[/!?]|#{2,}[,;\t]).*")
_IN_BRACKETS = re.compile(r"(?:^|[,;\t]) *\([\d.]+\) *(?:$|[,;\t])")
_NOT_IN_A_TITLE = re.compile(r"[|\[=/;\t]|,(?! [^\W\d])|\d\.\d")
MAY_BE_A_HEADER = "may be a header; remove it, or write its numbers with a point."
ROUNDING = 0.02  # by which the squares of typed amplitudes may miss 1
ONE_TO_A_LINE = "put all the amplitudes of a state on one line"


class Row(NamedTuple):
    number: int  # of its line, from 1
    text: str

    @property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in re.split("[,;\t]", self.text.rstrip(",; \t"))]


def rows_of(text: str) -> tuple[list[Row], list[Row]]:
    """The lines that hold more than separators and a comment, and the comments."""
    text = plain(text)
    lines, comments = text.splitlines(), []
    for at, line in enumerate(lines):
        if line.startswith(("sep=", "```")):
            lines[at] = ""
        elif "#" in line and (comment := _COMMENT.search(line)):
            lines[at] = line[: comment.start()]
            comments.append(Row(at + 1, comment[0].rstrip(",; \t")))
    rows = [Row(at, line.strip(" ")) for at, line in enumerate(lines, 1) if line.strip(",; \t")]
    if re.search(r"\([\d.]++\)", text):
        for row in filter(lambda row: _IN_BRACKETS.search(row.text), rows):
            raise KetsmithError(
                f"line {row.number}: a number in brackets may be a negative one; write its sign."
            )
    return rows, comments


def _is_title(first: Row, second: Row) -> bool:
    """Words alone do not make one, for "plus state" is meant as a state."""
    with suppress(KetsmithError):
        read_state(first.text)
        return False
    if is_name(first.text) or are_pauli_letters(first.text):
        return False
    words = re.findall(r"[^\W\d]{2,}", first.text)
    set_apart = len(words) > 1 and second.number > first.number + 1
    return not _NOT_IN_A_TITLE.search(first.text) and (
        set_apart or "states" in words or "targets" in words
    )


def _may_be_a_header(first: Row, below: list[Row]) -> bool:
    """The state 0,1 is common, but not as the only one that is written without a point."""
    return (
        counts_up(first.cells)
        and len(first.cells) == len(below[0].cells)
        and (len(first.cells) > 2 or all("." in row.text for row in below))
    )


def state_rows(text: str) -> tuple[list[Row], list[Row]]:
    """The rows of states without a spreadsheet's padding, and the title and comments."""
    require_short_lines(text)
    rows, notes = rows_of(text)
    rows = [Row(row.number, row.text.rstrip(",; \t")) for row in rows]
    if len(rows) > 1 and _is_title(rows[0], rows[1]):
        notes = sorted([rows.pop(0), *notes])
    if len(rows) > 1 and _may_be_a_header(rows[0], rows[1:]):
        raise KetsmithError(f"line {rows[0].number}: '{rows[0].text[:30]}' {MAY_BE_A_HEADER}")
    return rows, notes


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words, unless they name a setting, as in theta = 0.3."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z]| *=|:? +[-\d])")


# Words for what is not an amplitude.
_SQUARES = (
    r"prob(s|abilit[a-z]+)?(?! amplitude)|counts|frequenc(y|ies)|populations?|intensit(y|ies)"
    "|weights|squared"
)
_OTHERS = (
    rf"{_SQUARES}|polar|mag(nitude)?s?|mod(ulus|uli)?|abs(olute)?|(?<!global )phases?|arg|angles?"
    r"|theta|θ|r\W+(and )?(phi|φ)|deg(rees)?|rad(ians)?|index|indices"
)
_IMAGINARY = "im|imag|imaginary"
_PROBABILITIES = re.compile(rf"{_words(_SQUARES).pattern}|\|\^2")
_NOT_AMPLITUDES = _words(rf"{_OTHERS}|{_IMAGINARY}|^p\d*$|^count$")
_PART = _words(rf"re|real|{_IMAGINARY}")
_AROUND_NAMES = re.compile(r"^[#%/!* ]*((columns?|fields|order|basis) *:)?|\([^()]*\)|\[[^][]*\]")


def names_in(note: str) -> list[str]:
    """As a header would have them, without their units."""
    note = _AROUND_NAMES.sub("", note).strip(",; \t")
    separator = "[,;\t]" if re.search("[,;\t]", note) else " +"
    return [name.strip() for name in re.split(separator, note)]


def is_title(note: str) -> bool:
    """Column names are short, hold no value, and do not end as "Bell state" does."""
    return bool(
        any(re.search(r"[=:]|(^| )[-+.\d]|\S \S+ \S", name) for name in names_in(note))
        or re.search(r"\w (states?|targets?|vector)\b", note)
        or re.fullmatch(r"[^,;\t ]+ [^,;\t]+[,;\t]+", note)  # one cell of a spreadsheet's row
    )


def _is_understood(note: str) -> bool:
    roles = roles_of(names_in(note))
    return (
        set(roles) <= {*PARTS, "index"}
        and roles.count("real") == 1
        and roles.count("imaginary") <= 1
        and not is_title(note)
    )


def header_among(notes: Sequence[Row]) -> list[str]:
    """The names in the last note that has only known ones."""
    return next((names_in(n.text) for n in reversed(notes) if _is_understood(n.text)), [])


def _refusal(note: Row, reason: str) -> KetsmithError:
    return KetsmithError(f"line {note.number}: '{note.text[:40]}' {reason}")


def _has_names(note: Row, *widths: int) -> bool:
    names = names_in(note.text)
    return len(names) in widths and any(map(str.isalpha, note.text)) and not is_title(note.text)


def _says_real_first(note: Row) -> bool:
    return [word[0] for word in _PART.findall(note.text)][:2] == ["r", "i"]


def require_plain_columns(
    above: Sequence[Row], below: Sequence[Row], width: int, parts: int
) -> None:
    """For a table without a known header. It has two `parts`, real and imaginary, or only one."""
    unknown = [n for n in above if _has_names(n, width, 2) and not _is_understood(n.text)]
    worded = [*(above if parts == 2 else []), *(n for n in below if _has_names(n, width))]
    for note in [*unknown, *(n for n in worded if _NOT_AMPLITUDES.search(n.text))]:
        if not _says_real_first(note):
            raise _refusal(note, f"may describe the columns, so they {UNCLEAR}")


def _is_normalised(numbers: np.ndarray) -> bool:
    """The squares of 0.99 and 0.01 add up to nearly 1, but the numbers come nearer."""
    sizes = np.minimum(np.abs(numbers), 2)  # squaring 1e200 would overflow
    return bool(abs(sizes @ sizes - 1) <= min(ROUNDING, abs(sizes.sum() - 1)))


def _may_be_probabilities(numbers: np.ndarray) -> bool:
    """If all that are not zero are equal, they give the same state either way."""
    return (
        bool(np.all(numbers == np.abs(numbers)))
        and len(np.unique(numbers[numbers != 0])) > 1
        and not _is_normalised(numbers)
    )


def require_no_probabilities(notes: Sequence[Row], vectors: Sequence[np.ndarray]) -> None:
    for note in reversed(notes):
        if _is_understood(note.text) and any(
            re.fullmatch(AMPLITUDE, name) for name in names_in(note.text)
        ):
            return  # whatever stands above it
        if _PROBABILITIES.search(note.text) and any(map(_may_be_probabilities, vectors)):
            raise _refusal(
                note,
                "may mean that the numbers are probabilities or counts; give amplitudes, and "
                "normalise them or reword that line.",
            )


def _are_out_of_order(names: list[str]) -> bool:
    """Labels such as a0,b0,a1,b1 or 00,10,01,11, unlike a state that is commented out."""
    labels = [re.fullmatch(r"([a-z_]+|\|)?(\d+)>?", name) for name in names]
    numbers = [label[2] for label in labels if label]
    if len(names) < 2 or len(numbers) < len(names) or counts_up(numbers):
        return False
    are_bits = all(re.fullmatch("[01]{2,}", name) for name in names)
    return not names[0].isdigit() or (are_bits and len(set(names)) == len(names))


def require_amplitudes(notes: Sequence[Row], vectors: Sequence[np.ndarray]) -> None:
    """For vectors that each fill one row, or one column."""
    widths = {1, *map(len, vectors)}
    for note in notes:
        if len(names := names_in(note.text)) not in widths or not vectors:
            continue
        others = sum(bool(_NOT_AMPLITUDES.search(name)) for name in names)
        named = (2 * others >= len(names) or names[0] == "index") and not is_title(note.text)
        if named or _are_out_of_order(names):
            raise _refusal(
                note,
                "does not head a state's amplitudes in their order; list only those, each as one "
                "number such as 0.6+0.8i, or reword that line.",
            )


def _require_no_table(above: Sequence[Row], vectors: Sequence[np.ndarray]) -> None:
    """Lines of two numbers may be the columns of one state, unless each is a unit vector."""
    if len(vectors) < 2 or any(len(v) != 2 for v in vectors) or all(map(_is_normalised, vectors)):
        return
    for note in above:
        names = names_in(note.text)
        known = names == ["alpha", "beta"] or counts_up(
            [re.sub(r"\D", "", n) or "?" for n in names]
        )
        if (_has_names(note, 2) and not known) or _NOT_AMPLITUDES.search(note.text):
            raise _refusal(
                note,
                f"may head the two columns of one state; {ONE_TO_A_LINE}, or reword that line.",
            )
    if len(vectors) > 2 and len(vectors).bit_count() == 1 and _is_normalised(np.ravel(vectors)):
        raise KetsmithError(
            f"the lines look like the real and imaginary parts of one state; {ONE_TO_A_LINE}, and "
            "normalise each."
        )


def require_a_state_on_each_line(notes: Sequence[Row], states: Mapping[int, object]) -> None:
    """`states` go by their line. The opening notes bear on all, and any other on the next one."""
    lines = list(states)

    def vectors(among: Sequence[int]) -> list[np.ndarray]:
        return [state for line in among if isinstance(state := states[line], np.ndarray)]

    opening = [note for note in notes if note.number < lines[0]]
    groups = [(opening, vectors(lines))]
    for note in notes[len(opening) :]:
        following = min(bisect_left(lines, note.number), len(lines) - 1)
        groups.append(([note], vectors([lines[following]])))
    for said, meant in groups:
        require_amplitudes(said, meant)
        require_no_probabilities(said, meant)
    if len(groups[0][1]) == len(lines):
        _require_no_table(*groups[0])
