"""One state in lines of text. What could be read in two ways is refused."""

import csv
import re
from itertools import islice, takewhile

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_rows import MAY_BE_A_HEADER, Row, counts_up, rows_of
from ketsmith.quantum.state_text import (
    MATRIX,
    MAX_QUBITS,
    amplitude,
    entries,
    read_state,
    require_few_amplitudes,
    require_short,
)

MAX_LINES = 2 * 2**MAX_QUBITS
EMPTY_CELL = '""'  # as CSV writes it in a single column
_ROLES = {
    "real": r"(state.?)?re(al)?(.?part|\(.*\))?|amp(litude)?s?|value|coeff(icient)?"
    r"|state(.?vector)?|psi|vector|data|0",  # pandas calls a column without a name 0
    "imaginary": r"(state.?)?im(ag(inary)?)?(.?part|\(.*\))?",
    "index": r"index|i|k|n|basis.*|bits?(tring)?|ket|label|",
    "no amplitude": r".*(prob|count|phase|angle|arg|mag|abs|mod).*",
}
# What a state, or a mistyped or missing amplitude, holds and a heading does not.
_MEANT_AS_A_STATE = re.compile(
    r"[|\[]|\d\.\d|sqrt|(exp|cos|sin)\(|^(n/?a|null|none)\b|^[-+(#]|^\d(?!.*[^\W\d]{4})"
    r"|^(bell\W*$|(ghz|w|dicke|cluster)\W*\d)|=.*\d[,; \t]+[-\d]"
)
_UNCLEAR = "are unclear; head them re,im or index,amplitude."


def role_of(heading: str) -> str | None:
    heading = heading.strip().lower()
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, heading)), None)


def _is_number(cell: str) -> bool:
    try:
        amplitude(cell, 0)
    except KetsmithError:
        return False
    return True


def _is_heading(row: Row) -> bool:
    """A title or a header. A line of numbers with one bad cell must not pass for one."""
    if row.cells == ["", "0"]:  # above a pandas Series and its index
        return row.number == 1
    cells = [cell for cell in row.cells if cell not in ("i", "j", "e")]
    return not (
        _MEANT_AS_A_STATE.search(row.text)
        or any(map(_is_number, cells))
        or all(map(_is_number, row.text.split()))
    )


def require_in_order(name: str, cells: list[str]) -> None:
    """Beside the amplitudes, a column of numbers or bit strings can only be their index."""
    numbers = (_is_number(cell.strip("|>").lstrip("0") or "0") for cell in cells if cell.strip())
    if any(numbers) and not counts_up([cell.strip().removesuffix(".0") for cell in cells]):
        raise KetsmithError(
            f"the column '{name}' does not count 0, 1, 2, ...; list only amplitudes, all in order."
        )


def _under_header(header: str, lines: list[str]) -> np.ndarray | None:
    """The state in columns named like `re` and `im`, if the header has several names."""
    separator = next((mark for mark in ";\t," if mark in header), " ")
    try:
        names, *rows = csv.reader([header, *lines], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise KetsmithError(f"the table cannot be read: {error}.") from None
    roles = [role_of(name) for name in names]
    if "no amplitude" in roles or (roles == ["index"] and counts_up(lines)):
        raise KetsmithError(f"'{header[:40]}' does not head amplitudes; give them as re,im.")
    if separator not in header.rstrip(",; \t") or (separator == " " and "imaginary" not in roles):
        return None
    if roles.count("real") != 1 or roles.count("imaginary") > 1:
        raise KetsmithError(f"the columns '{header[:40]}' {_UNCLEAR}")
    if uneven := [index for index, row in enumerate(rows) if len(row) != len(names)]:
        raise KetsmithError(
            f"entry {uneven[0]} does not have {len(names)} cells, as the header has."
        )
    require_few_amplitudes(len(rows))
    vector = np.zeros(len(rows), dtype=complex)
    for name, role, *cells in zip(names, roles, *rows, strict=True):
        if role in ("real", "imaginary"):
            values = np.array(
                [amplitude(cell.replace(",", "."), i) for i, cell in enumerate(cells)]
            )
            vector += values * (1j if role == "imaginary" and not np.iscomplex(values).any() else 1)
        else:
            require_in_order(name, cells)
    return vector


def _require_safe_to_pad(text: str, rows: list[Row], headed: bool) -> None:
    """Padding would hide a line too many or too few, and shift every amplitude."""
    first, rest = entries(rows[0].text), [cell for row in rows[1:] for cell in entries(row.text)]
    # pandas heads columns with whole numbers, from 0, and writes every float with a point.
    among_whole = first in (["0"], ["0", "1"]) and all(cell.strip("-").isdigit() for cell in rest)
    above_floats = all(map(str.isdigit, first)) and all(re.search(r"\d[.ej]", c) for c in rest)
    if not headed and (among_whole or above_floats):
        raise KetsmithError(f"line {rows[0].number}: '{rows[0].text[:30]}' {MAY_BE_A_HEADER}")
    if EMPTY_CELL in (lines := text.splitlines()):
        raise KetsmithError(
            f"line {lines.index(EMPTY_CELL) + 1} is an empty cell; remove it, or write 0 for zero."
        )


def _require_real_and_imaginary(text: str) -> None:
    """numpy.savetxt writes the names of two columns as a comment."""
    for names in re.findall(r"^# *(\w+)[,;\t ]+(\w+) *$", text, re.MULTILINE):
        roles = list(map(role_of, names))
        if all(roles) and ("no amplitude" in roles or roles[0] in ("imaginary", "index")):
            raise KetsmithError(f"the columns '{','.join(names)}' {_UNCLEAR}")


def _without_header(lines: list[str]) -> np.ndarray:
    """A column of amplitudes, or one of real and one of imaginary parts."""
    require_few_amplitudes(len(lines) - 1)
    if any("," in line for line in lines) and all(
        re.fullmatch(r"[+-]?\d+(,\d+)?", line) for line in lines
    ):
        raise KetsmithError(
            "a line like 0,5 may be a decimal or two columns; write decimals with a point, or "
            "add the heading re,im."
        )
    rows = [entries(line) for line in lines]
    widths = set(map(len, rows))
    if widths == {2} and len(rows) > 2 and counts_up([row[0] for row in rows]):
        raise KetsmithError(f"the two columns {_UNCLEAR}")
    values = [[amplitude(cell, index) for cell in row[:2]] for index, row in enumerate(rows)]
    if widths == {1}:
        return np.ravel(values)
    if widths != {2} or len(rows) == 2:
        raise KetsmithError(f"{MATRIX[:-1]}, or two columns headed re,im.")
    if np.iscomplex(values).any():
        raise KetsmithError(f"the two columns {_UNCLEAR}")
    return np.array(values) @ [1, 1j]


def state_in_text(text: str, pad: bool = False) -> np.ndarray:
    """One state: as on the command line, or as a column, or as real and imaginary columns."""
    require_short(text)
    rows = list(islice(rows_of(text), MAX_LINES + 1))
    if len(rows) > MAX_LINES:
        raise KetsmithError(
            f"the state has over {MAX_LINES:,} lines, and the limit is {MAX_QUBITS} qubits."
        )
    headings = [row.text for row in takewhile(_is_heading, rows)]
    lines = [row.text for row in rows[len(headings) :]]
    if not lines:  # a lone line of words is shown in the error, unless it is a header
        return read_state(headings[0] if len(rows) == 1 and not role_of(rows[0].cells[0]) else "")
    if headings and (vector := _under_header(headings[-1], lines)) is not None:
        return vector
    whole = "\n".join(line.rstrip(",; \t") if len(lines) == 1 else line for line in lines)
    if re.search(r">\s*\n\s*[^-+/*)\s]", whole):
        raise KetsmithError("the lines are separate kets; join them with + or -.")
    if len(lines) == 1 or re.search(r"[\[|]", whole):
        return read_state(whole)
    if len(entries(lines[0])) == 2:
        _require_real_and_imaginary(text)
    data = [Row(row.number, row.text.strip(",;\t")) for row in rows[len(headings) :]]
    vector = _without_header([row.text for row in data])
    if pad or len(vector).bit_count() > 1:
        headed = bool(headings) and rows[len(headings) - 1].number + 1 == data[0].number
        _require_safe_to_pad(text, data, headed)
    return vector
