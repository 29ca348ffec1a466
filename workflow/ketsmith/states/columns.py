"""What the columns of a table hold, and the sparse state if one of them holds bit strings."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import amplitudes, counts_up, is_index, is_number, joined
from ketsmith.states.kinds import SparseState
from ketsmith.states.terms import LOST_ZEROS, bits_in, require_no_counts, sparse_state

UNCLEAR = "are unclear; head them re,im or index,amplitude or bits,amplitude."
SURELY_BITS = 5  # so many digits in every row, and all 0 or 1, are no decimal numbers
PARTS = ("real", "imaginary")
BITS = r"basis.*|bits?(.?strings?)?|kets?|labels?|det(erminants?)?|config(urations?)?|occupations?"
AMPLITUDE = r"(state.?)?re(al)?(.?part|\(.*\))?|amp(litude)?s?|coeff?(icient)?s?"
_NUMBERING = "index|i|k|n|"
_ROLES = {
    # pandas calls a column without a name 0
    "real": rf"{AMPLITUDE}|value|state(.?vector)?|psi|vector|data|0",
    "imaginary": r"(state.?)?im(ag(inary)?)?(.?part|\(.*\))?",
    "index": f"{BITS}|{_NUMBERING}",
    "no amplitude": r".*(prob|count|phase|angle|arg|mag|abs|mod).*",
}
_ROUNDED_BITS = re.compile(r"\s*1([.,][01]+)?e\+[1-9]\d+\s*")  # as a spreadsheet saves long ones


class Column(NamedTuple):
    name: str
    role: str | None
    cells: Sequence[Any]

    def is_named(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, self.name.strip().lower()))


def role_of(heading: str) -> str | None:
    heading = heading.strip().lower()
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, heading)), None)


def roles_of(headings: Sequence[str]) -> list[str | None]:
    """Beside another column of amplitudes, "state" heads the basis states."""
    roles = list(map(role_of, headings))
    if roles.count("real") < 2:
        return roles
    return [
        "index" if heading.strip().lower() == "state" else role
        for heading, role in zip(headings, roles, strict=True)
    ]


def require_in_order(columns: Iterable[Column]) -> None:
    """Beside the amplitudes, a column of numbers or bit strings can only be their index."""
    for name, role, cells in columns:
        if role in PARTS:
            continue
        texts = [str(cell).strip() for cell in cells]
        numbers = (is_number(text.strip("|>").lstrip("0") or "0") for text in set(texts) if text)
        if not is_index(texts) and any(numbers):
            raise KetsmithError(
                f"the column '{name}' does not count 0, 1, 2, ...; list only amplitudes, all in "
                "order, or bit strings under the heading bits."
            )


def amplitudes_in(columns: list[Column]) -> np.ndarray:
    """The sum of the real and the imaginary column, which may or may not write its i."""
    vector = np.zeros(len(columns[0].cells), dtype=complex)
    for column in columns:
        if column.role in PARTS:
            cells = [c.replace(",", ".") if isinstance(c, str) else c for c in column.cells]
            values = amplitudes(cells)
            lacks_i = column.role == "imaginary" and not np.iscomplex(values).any()
            vector = joined(vector, values) if lacks_i else vector + values
    return vector


def _may_be_bits(cell: Any) -> bool:
    return isinstance(cell, str) and bool(bits_in(cell) or _ROUNDED_BITS.fullmatch(cell))


def _is_no_number(cell: Any) -> bool:
    """A bit string with a leading zero, or a ket."""
    return _may_be_bits(cell) and cell.lstrip().startswith(("00", "01", "0b", "|", "="))


def _are_surely_bits(cells: Sequence[Any]) -> bool:
    if _is_no_number(cells[0]):
        return True
    return all(map(_may_be_bits, cells)) and (
        any(map(_is_no_number, cells))
        or (len(cells) > 1 and all(len(bits_in(cell)) >= SURELY_BITS for cell in cells))
    )


def _holds_bits(column: Column) -> bool:
    cells = column.cells
    if column.role in PARTS or not isinstance(cells[0], str):
        return False
    named = column.is_named(f"{BITS}|state")
    if len(cells) == 1 or not counts_up(cells):
        return (named and any(map(_may_be_bits, cells))) or _are_surely_bits(cells)
    width = len(bits_in(cells[0]))
    if width < 2 or any(len(bits_in(str(cell))) != width for cell in cells):
        return False
    if not named and width > (len(cells) - 1).bit_length():
        raise KetsmithError(
            f"the column '{column.name}' may number the rows, or hold bit strings of {width} "
            "qubits; remove it, or head it bits."
        )
    return True


def terms_in_columns(columns: list[Column]) -> SparseState | None:
    """None if no column holds bit strings. One column is real, and at most one imaginary."""
    if not (found := [column for column in columns if column.cells and _holds_bits(column)]):
        return None
    labels = max(found, key=lambda column: len(column.cells[0]))
    parts = [column for column in columns if column.role in PARTS]
    require_in_order(c for c in columns if c is not labels and not c.is_named(_NUMBERING))
    if len(parts) == 1 and not parts[0].is_named(AMPLITUDE) and not counts_up(labels.cells):
        require_no_counts(parts[0].cells)
    return sparse_state(list(map(str, labels.cells)), amplitudes_in(parts))


def terms_in_rows(rows: Sequence[Sequence[Any]]) -> SparseState | None:
    """Rows without a header: bits and an amplitude, or bits, re and im. None if they are not."""
    labels, width = [row[0] for row in rows], len(rows[0])
    if width not in (2, 3):
        return None
    if not _are_surely_bits(labels):
        if all(map(_may_be_bits, labels)) and 1 < len(set(labels)) == len(labels):
            widths = {len(label.strip()) for label in labels}
            cause = f" ({LOST_ZEROS})" if len(widths) > 1 else ""
            if widths != {1}:
                raise KetsmithError(
                    f"the first column may hold numbers or bit strings{cause}, so the columns "
                    f"{UNCLEAR}"
                )
        return None
    if uneven := [row for row in rows if len(row) != width]:
        raise KetsmithError(
            f"the row of '{str(uneven[0][0])[:40]}' does not have {width} cells, as the first has."
        )
    parts = [[row[place] for row in rows] for place in range(1, width)]
    if width == 2:
        require_no_counts(parts[0])
    values = list(map(amplitudes, parts))
    if width == 3 and np.iscomplex(values).any():
        raise KetsmithError("the three columns are unclear; head them bits,re,im.")
    return sparse_state(list(map(str, labels)), joined(*values) if width == 3 else values[0])
