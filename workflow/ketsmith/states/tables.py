"""One state in lines of text. What could be read in two ways is refused."""

import csv
import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import (
    MATRIX,
    amplitudes,
    counts_up,
    entries,
    is_index,
    is_number,
    joined,
)
from ketsmith.states.columns import (
    UNCLEAR,
    Column,
    amplitudes_in,
    require_in_order,
    role_of,
    roles_of,
    terms_in_columns,
    terms_in_rows,
)
from ketsmith.states.kinds import SparseState, State
from ketsmith.states.limits import require_few_amplitudes, require_short
from ketsmith.states.lines import (
    MAY_BE_A_HEADER,
    Row,
    header_among,
    is_title,
    names_in,
    require_amplitudes,
    require_no_probabilities,
    require_plain_columns,
    rows_of,
)
from ketsmith.states.names import is_name
from ketsmith.states.stabilisers import are_pauli_letters, are_stabilisers
from ketsmith.states.text import PAIRS, read_state

LONGEST_HEADING = 10_000
EMPTY_CELL = '""'  # as CSV writes it in a single column
# What a state, or a mistyped or missing amplitude, holds and a heading does not.
_MEANT_AS_A_STATE = re.compile(
    r"[|\[]|\d\.\d|sqrt|(exp|cos|sin)\(|^(n/?a|null|none)\b|^[-+(#]|^\d(?!.*[^\W\d]{4})"
    r"|^(bell\W*$|(ghz|w|dicke|cluster)\W*\d)|=.*\d[,; \t]+[-\d]"
)
_SAYS_NOTHING = "|index|notes?|comments?|remarks?|name"  # unlike a column of signs
_TERM = re.compile(r"(?:=?(?:0b)?[01]+|\|[01]+>|1[.,01]*e\+[1-9]\d+)[,;\t ][^|:\[]+")


def _is_heading(row: Row) -> bool:
    """A title or a header. A line of numbers with one bad cell must not pass for one."""
    if len(row.text) > LONGEST_HEADING or _MEANT_AS_A_STATE.search(row.text):
        return False
    if row.cells == ["", "0"]:  # above a pandas Series and its index
        return row.number == 1
    cells = [cell for cell in row.cells if cell not in ("i", "j", "e")]
    return not (any(map(is_number, cells)) or all(map(is_number, row.text.split())))


def _in_columns(names: list[str], rows: Iterable[list[str]]) -> State:
    cells: list[str] = []
    for index, row in enumerate(rows):
        if len(row) != len(names):
            raise KetsmithError(
                f"entry {index} does not have {len(names)} cells, as the header has."
            )
        cells += row
    columns = [
        Column(names[at], role, cells[at :: len(names)]) for at, role in enumerate(roles_of(names))
    ]
    if terms := terms_in_columns(columns):
        return terms
    require_in_order(columns)
    return amplitudes_in(columns)


def _under_header(header: str, lines: list[str]) -> State | None:
    """The state in columns named like `re` and `im`, if the header has several names."""
    separator = next((mark for mark in ";\t," if mark in header), " ")
    table = csv.reader([header, *lines], delimiter=separator, skipinitialspace=True)
    roles = roles_of(names := next(table))
    if separator == " " and is_title(header):
        return None
    if "no amplitude" in roles or (roles == ["index"] and counts_up(lines)):
        raise KetsmithError(f"'{header[:40]}' does not head amplitudes; give them as re,im.")
    if separator not in header.rstrip(",; \t"):
        return None
    if separator == " " and ("imaginary" not in roles or len(names) != len(lines[0].split())):
        return None
    if roles.count("real") != 1 or roles.count("imaginary") > 1:
        raise KetsmithError(f"the columns '{header[:40]}' {UNCLEAR}")
    require_few_amplitudes(len(lines))
    return _in_columns(names, table)


def _require_safe_to_pad(text: str, rows: list[Row], headed: bool) -> None:
    """Padding would hide a line too many or too few, and shift every amplitude."""
    first, *others = [row.text.strip(",;\t") for row in rows]
    cells = entries(first)
    if not headed and all(map(str.isdigit, cells)):
        rest = [cell for line in others for cell in entries(line)]
        # pandas heads columns with whole numbers, from 0, and writes every float with a point.
        among_whole = cells in (["0"], ["0", "1"]) and all(c.strip("-").isdigit() for c in rest)
        if among_whole or all(re.search(r"\d[.ej]", cell) for cell in rest):
            raise KetsmithError(f"line {rows[0].number}: '{first[:30]}' {MAY_BE_A_HEADER}")
    if EMPTY_CELL in text and EMPTY_CELL in (lines := text.splitlines()):
        raise KetsmithError(
            f"line {lines.index(EMPTY_CELL) + 1} is an empty cell; remove it, or write 0 for zero."
        )


def _require_no_decimal_commas(lines: list[str], before: str, heading: str) -> None:
    """`before` is the pattern of what stands before the amplitude."""
    if all(re.fullmatch(before + r"[+-]?\d+(,\d+)?", line) for line in lines) and any(
        re.fullmatch(before + r".*,.*", line) for line in lines
    ):
        raise KetsmithError(
            "a line like 0,5 may be a decimal or two columns; write decimals with a point, or "
            f"add the heading {heading}."
        )


def _terms_without_header(lines: list[str]) -> SparseState | None:
    if len(lines) > 1 and re.fullmatch("0[01]+", lines[0]):
        raise KetsmithError(
            f"'{lines[0][:30]}' may be a bit string, but has no amplitude beside it."
        )
    if not _TERM.fullmatch(lines[0]):
        return None
    if not all(map(_TERM.fullmatch, lines)) and not lines[0].startswith(("00", "01")):
        return None
    require_few_amplitudes(len(lines) - 1)
    rows = list(map(entries, lines))
    if any(" " in row[0].strip() for row in rows):
        return None  # mixed separators, which must not lengthen a bit string
    if terms := terms_in_rows(rows):
        _require_no_decimal_commas(lines, "[^,]+,", "bits,re,im")
    return terms


def _without_header(lines: list[str]) -> np.ndarray:
    """A column of amplitudes, or one of real and one of imaginary parts."""
    require_few_amplitudes(len(lines) - 1)
    _require_no_decimal_commas(lines, "", "re,im")
    rows = list(map(tuple, map(entries, lines)))
    widths, first = set(map(len, rows)), [row[0] for row in rows]
    if widths == {2} and len(rows) > 2 and is_index(first):
        raise KetsmithError(f"the two columns {UNCLEAR}")
    real = amplitudes(first)
    if widths == {1}:
        return real
    imaginary = amplitudes([row[1] if len(row) > 1 else 0 for row in rows])
    if widths != {2} or len(rows) == 2:
        raise KetsmithError(f"{MATRIX[:-1]}, or two columns headed re,im.")
    if np.iscomplex([real, imaginary]).any():
        raise KetsmithError(f"the two columns {UNCLEAR}")
    return joined(real, imaginary)


def _state_in_words(rows: list[Row]) -> str | None:
    """Stabilisers and some names hold no number, and so look like the titles above them."""
    titles = list(takewhile(lambda r: _is_heading(r) and not are_pauli_letters(r.text), rows))
    names = [row for row in rows[: len(titles) + 1] if is_name(row.text.rstrip(",; \t"))]
    if names and names == rows[-1:]:
        return names[0].text.rstrip(",; \t")
    below, header = rows[len(titles) :], titles[-1].cells if titles else []
    lines = [row.text for row in below]
    if below and not are_pauli_letters(lines[0]) and not re.search(r"\d\.\d", lines[0]):
        kept = [at for at, name in enumerate(header) if not re.fullmatch(_SAYS_NOTHING, name)]
        if len(kept) == 1 and all(len(row.cells) == len(header) > 1 for row in below):
            lines = [row.cells[kept[0]] for row in below]
    whole = "\n".join(lines)
    return whole if are_stabilisers(whole) else None


def _under_any_header(headings: list[Row], above: list[Row], lines: list[str]) -> State | None:
    """numpy.savetxt writes the header as a comment, and not always with the rows' separator."""
    try:
        if headings and (state := _under_header(headings[-1].text, lines)) is not None:
            return state
    except csv.Error as error:
        raise KetsmithError(f"the table cannot be read: {error}.") from None
    names = header_among(above)
    if len(names) < 2 or len(lines) < 2 or re.search(r"[:\[]", lines[0]):
        return None
    if len(entries(lines[0].rstrip(",; \t"))) != len(names):
        return None
    require_few_amplitudes(len(lines))
    return _in_columns(names, (entries(line.rstrip(",; \t")) for line in lines))


def _state_in_lines(
    text: str, headings: list[Row], data: list[Row], notes: list[Row], pad: bool
) -> State:
    above = [note for note in notes if note.number < data[0].number]
    below, lines = notes[len(above) :], [row.text for row in data]
    whole = "\n".join(lines) if len(lines) > 1 else lines[0].rstrip(",; \t")
    if paired := len(lines) > 1 and PAIRS.fullmatch(whole):
        lines = [line.strip("() \t") for line in lines]
    if (state := _under_any_header(headings, above, lines)) is not None:
        return state
    if paired:
        require_plain_columns(above, below, width=2, parts=2)
        return read_state(whole)
    trimmed = [line.strip(",;\t") for line in lines]
    if terms := _terms_without_header(trimmed):
        width = len(entries(trimmed[0]))
        require_plain_columns(above, below, width, parts=width - 1)
        return terms
    if ":" not in whole and re.search(r">\s*\n\s*[^-+/*)\s]", whole):
        raise KetsmithError("the lines are separate kets; join them with + or -.")
    if len(lines) == 1 or "[" in whole or "|" in whole or re.match(r"[01]+ *:", whole):
        # Measuring a line of 20 qubits again would take a fifth of the time to read it.
        typed = read_state(whole, known_short=whole == text.rstrip("\n"))
        if isinstance(typed, np.ndarray):
            require_amplitudes(notes, [typed])
        return typed
    if two_columns := len(entries(lines[0])) == 2:
        require_plain_columns(above, below, width=2, parts=2)
    vector = _without_header(trimmed)
    if not two_columns:
        require_amplitudes([note for note in above if len(names_in(note.text)) == 1], [vector])
    if pad or len(vector).bit_count() > 1:
        headed = bool(headings) and headings[-1].number + 1 == data[0].number
        _require_safe_to_pad(text, data, headed)
    return vector


def state_in_text(text: str, pad: bool = False) -> State:
    """One state: as on the command line, or in columns of amplitudes and maybe bit strings."""
    require_short(text)
    rows, comments = rows_of(text)
    if words := _state_in_words(rows):
        return read_state(words)
    headings = list(takewhile(_is_heading, rows))
    if not (data := rows[len(headings) :]):
        if len(rows) > 1:
            raise KetsmithError(f"the state is empty: all up to '{rows[-1].text[:30]}' are titles.")
        return read_state(rows[0].text if rows and not role_of(rows[0].cells[0]) else "")
    notes = sorted([*headings, *comments])
    state = _state_in_lines(text, headings, data, notes, pad)
    are_kets = "|" in (first := data[0].text) and ":" not in first and not _TERM.fullmatch(first)
    if isinstance(numbers := getattr(state, "amplitudes", state), np.ndarray) and not are_kets:
        require_no_probabilities([n for n in notes if n.number <= data[0].number], [numbers])
    return state
