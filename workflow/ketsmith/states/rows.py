"""The rows of a text file of states, and the grammar of one that has a state on each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import plain
from ketsmith.states.limits import require_short_lines
from ketsmith.states.names import is_name
from ketsmith.states.stabilisers import are_pauli_letters
from ketsmith.states.text import read_state

# A spreadsheet's #N/A, #DIV/0! or #### stands for a number, and starts no comment.
_COMMENT = re.compile(r"#(?!\w+[/!?]|#{2,}[,;\t]).*")
_FLOAT = re.compile(r"\d+\.\d+(e\+\d+)?")
_IN_BRACKETS = re.compile(r"(?:^|[,;\t]) *\([\d.]+\) *(?:$|[,;\t])")
_NOT_IN_A_TITLE = re.compile(r"[|\[=/;\t]|,(?! [^\W\d])|\d\.\d")
MAY_BE_A_HEADER = "may be a header; remove it, or write its numbers with a point."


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


def counts_up(cells: Sequence[Any]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., in decimal or binary."""
    return any(
        all(
            str(cell).strip(" |>").lstrip("0") == format(at, base).lstrip("0")
            for at, cell in enumerate(cells, first)
        )
        for first, base in ((0, "d"), (1, "d"), (0, "b"))
    )


def is_index(cells: Sequence[Any]) -> bool:
    """Like `counts_up`, for a column. NumPy writes one as 0.000e+00, 1.000e+00, ..."""
    texts = (str(cell).strip() for cell in cells)
    return counts_up([f"{float(t):.15g}" if _FLOAT.fullmatch(t) else t for t in texts])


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
