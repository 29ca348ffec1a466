"""States in lines of text. What could be read in two ways is refused."""

import csv
import re

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_text import MATRIX, amplitude, entries, plain, read_state

_ROLES = {
    "real": r"(state.?)?re(al)?(.?part|\(.*\))?|amp(litude)?s?|value|coeff(icient)?"
    r"|state(.?vector)?|psi|vector|data",
    "imaginary": r"(state.?)?im(ag(inary)?)?(.?part|\(.*\))?",
    "index": r"index|i|k|n|basis.*|bits?(tring)?|ket|label|",
    "no amplitude": r".*(prob|count|phase|angle|arg|mag|abs|mod).*",
}
_HOLDS_A_STATE = re.compile(r"[|\[]|\d\.\d|\bn/?a\b|^#|^(bell$|(ghz|w|dicke|cluster)\W*\d)")


def role_of(heading: str) -> str | None:
    heading = heading.strip().lower()
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, heading)), None)


def _is_number(cell: str) -> bool:
    try:
        amplitude(cell, 0)
    except KetsmithError:
        return False
    return True


def _is_title(line: str) -> bool:
    """Only words. A line of numbers with one bad cell must not pass for a title."""
    cells = [cell for cell in re.split("[,;\t]", line) if cell.strip() not in ("", "i", "j", "e")]
    spaced_numbers = all(map(_is_number, line.split()))
    return not (_HOLDS_A_STATE.search(line) or any(map(_is_number, cells)) or spaced_numbers)


def split_titles(text: str) -> tuple[list[str], list[str]]:
    """The lines above the first number, and those from it on, less empty ones and comments."""
    lines = [re.sub(r"#(?!\w+[/!?]).*", "", line) for line in plain(text).splitlines()]
    lines = [
        line.strip(" ") for line in lines if line.strip(",; \t") and not re.match("sep=|```", line)
    ]
    start = next((index for index, line in enumerate(lines) if not _is_title(line)), len(lines))
    if any(re.search(r"(?:^|[,;\t]) *\([\d.]+\) *(?:$|[,;\t])", line) for line in lines[start:]):
        raise KetsmithError("a number in brackets may be a negative one; write it with its sign.")
    return lines[:start], lines[start:]


def _counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., in decimal or binary."""
    found = [cell.strip(" |>").lstrip("0") for cell in cells]
    forms = [
        [format(i + first, base).lstrip("0") for i in range(len(cells))]
        for first, base in ((0, "d"), (1, "d"), (0, "b"))
    ]
    return found in forms


def _under_header(header: str, lines: list[str]) -> np.ndarray | None:
    """The state in columns named like `re` and `im`, if the header has several names."""
    separator = next((mark for mark in ";\t," if mark in header), " ")
    try:
        names, *rows = csv.reader([header, *lines], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise KetsmithError(f"the table cannot be read: {error}.") from None
    roles = [role_of(name) for name in names]
    if "no amplitude" in roles:
        raise KetsmithError(f"'{header[:40]}' does not head amplitudes; give them as re,im.")
    if len(header.strip(",; \t").split(separator)) == 1 or (
        separator == " " and "imaginary" not in roles
    ):
        return None
    if roles.count("real") != 1 or roles.count("imaginary") > 1:
        raise KetsmithError(
            f"the columns '{header[:40]}' are unclear; head them re,im or index,amplitude."
        )
    if uneven := [index for index, row in enumerate(rows) if len(row) != len(names)]:
        raise KetsmithError(
            f"entry {uneven[0]} does not have {len(names)} cells, as the header has."
        )
    vector = np.zeros(len(rows), dtype=complex)
    for name, role, *cells in zip(names, roles, *rows, strict=True):
        if role in ("real", "imaginary"):
            values = np.array(
                [amplitude(cell.replace(",", "."), i) for i, cell in enumerate(cells)]
            )
            vector += values * (1j if role == "imaginary" and not np.iscomplex(values).any() else 1)
        elif any(_is_number(cell.strip("|>")) for cell in cells) and not _counts_up(cells):
            raise KetsmithError(
                f"the column '{name}' does not count 0, 1, 2, ...; list only amplitudes, all in "
                "order."
            )
    return vector


def state_in_text(text: str) -> np.ndarray:
    """One state: as on the command line, or as a column, or as real and imaginary columns."""
    titles, lines = split_titles(text)
    if not lines:
        return read_state("" if len(titles) != 1 or role_of(titles[0].split(",")[0]) else titles[0])
    if titles and (vector := _under_header(titles[-1], lines)) is not None:
        return vector
    lines, text = (
        [line.strip(",;\t") if len(lines) > 1 else line for line in lines],
        "\n".join(lines),
    )
    if re.search(r">\s*\n\s*[^-+/*)\s]", text):
        raise KetsmithError("the lines are separate kets; join them with + or -.")
    if len(lines) == 1 or re.search(r"[\[|]", text):
        return read_state(text)
    if any("," in line for line in lines) and all(
        re.fullmatch(r"[+-]?\d+(,\d+)?", line) for line in lines
    ):
        raise KetsmithError(
            "a line like 0,5 may be a decimal or two columns; write decimals with a point, or "
            "add the heading re,im."
        )
    rows = [entries(line) for line in lines]
    widths = set(map(len, rows))
    if widths != {1} and (widths != {2} or len(rows) == 2):
        raise KetsmithError(f"{MATRIX[:-1]}, or two columns headed re,im.")
    cells = np.array([[amplitude(cell, index) for cell in row] for index, row in enumerate(rows)])
    if widths == {1}:
        return cells[:, 0]
    if np.iscomplex(cells).any() or _counts_up([row[0] for row in rows]):
        raise KetsmithError("the two columns are unclear; head them re,im or index,amplitude.")
    return cells[:, 0] + 1j * cells[:, 1]


def state_lines(text: str) -> list[str]:
    """The lines of a file that has a state on each."""
    titles, lines = split_titles(text)
    if titles and "imaginary" in map(role_of, re.split("[,;\t ]+", titles[-1])):
        raise KetsmithError(
            "these are the columns of one state; write one whole state on each line."
        )
    if (
        lines
        and re.match(r"[,;\t]?0([,;\t])1(\1\d+)*$", lines[0])
        and _counts_up(re.findall(r"\d+", lines[0]))
        and len(lines[0]) > 4
    ):
        raise KetsmithError(
            "the first line, 0,1,2,..., may be a header; remove it, or write it as 0.0,1.0,..."
        )
    return lines
