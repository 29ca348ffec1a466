"""Text in one spelling, split into cells and read as numbers."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.expressions import NUMBER, evaluate

MATRIX = "this is a matrix, not a state vector; give one row of amplitudes."
_SPELLINGS = str.maketrans(
    {"−": "-", "–": "-", "⟩": ">", "\u232a": ">", "\u3009": ">", "∣": "|", "π": "pi", "√": "sqrt"}
    | dict.fromkeys("·×⊗", "*")
    | dict.fromkeys("\"'\ufeff", "")
    | {"{": "[", "}": "]"}
)
_NUMPY_ENTRY = re.compile(rf"[+-]?(?<!\d){NUMBER}(\s*+)[+-]{NUMBER}j")
NUMPY_TYPE = re.compile(r"\b(?:np\.)?(?:complex|float|u?int)\d+(?=\()")  # as in np.float64(0.5)
_BIT_STRING = re.compile(r"\s*0[01]+\s*")
_DECIMAL = re.compile(r" *[+-]?\d+\.\d+ *")
_FLOAT = re.compile(r"\d+\.\d+(e\+\d+)?")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?=\d)")
_COMMAS_AND_SPACES = re.compile(r"(?:\s*[+-]?\d++(?:,\d+)?,?(?=\s|$)){2,}+")
_SPACED_NUMBERS = re.compile(r"(?:[ \n]*+(?:[+-]?[\d.][-+.\de]*+|\([-+.\dej]++\))(?:\s|\Z))++")


def plain(text: str) -> str:
    text = re.sub(r"""(["'][+-]?\d+),(\d+(?:[eE][+-]?\d+)?["'])""", r"\1.\2", text)  # "0,5"
    text = unicodedata.normalize("NFKC", text.replace("²", "^2").replace("³", "^3"))
    text = text.translate(_SPELLINGS).lower()
    if "p" in text or "m" in text:  # spares a million plain numbers the search
        return re.sub(r"\b(?:np|numpy|c?math)\.", "", text)
    return text


def quoted(cell: str) -> str:
    """Short, and on one line."""
    return "'" + " ".join(cell.strip()[:30].split()) + "'"


def amplitude(text: str, position: int) -> complex:
    if "(" in text:
        text = NUMPY_TYPE.sub("", text)
    if not (bits := _BIT_STRING.fullmatch(text)) and "_" not in text:
        try:
            return complex(text.replace("i", "j"))
        except ValueError:
            pass  # arithmetic, which takes far longer
    if not text.strip():
        raise KetsmithError(f"entry {position} is empty; write 0 for zero.")
    try:
        if bits:
            raise KetsmithError(
                f"it may be a bit string, whose ket is written |{text.strip()[:30]}>"
            )
        value = evaluate(plain(text).strip())
    except KetsmithError as error:
        cause = str(error).rstrip(".")
        raise KetsmithError(f"entry {position}, {quoted(text)}, is no number: {cause}.") from None
    if isinstance(value, dict):
        raise KetsmithError(f"entry {position} is a ket; give either amplitudes or kets.")
    return value


def are_numbers(cells: Sequence[Any]) -> bool:
    return all(issubclass(kind, Number) and kind is not bool for kind in set(map(type, cells)))


def amplitudes(cells: Sequence[Any]) -> np.ndarray:
    """Each cell is a number, or its text."""
    if not are_numbers(cells):
        return np.array(list(map(amplitude, map(str, cells), range(len(cells)))), dtype=complex)
    try:
        return np.array(cells, dtype=complex)
    except OverflowError:
        raise KetsmithError("an amplitude is too large, and so not finite.") from None


def joined(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # what is not finite is reported with its place, later
        return real + 1j * imaginary


def is_number(cell: str) -> bool:
    try:
        amplitude(cell, 0)
    except KetsmithError:
        return False
    return True


def _may_be_two_rows(cells: list[str]) -> bool:
    """As decimals, the amplitudes of a unit vector would all start with "0,", unlike 1,0;0,1."""
    return (
        len(cells) == 2
        and all(map(_DECIMAL.fullmatch, cells))
        and any(abs(float(cell)) >= 1 for cell in cells)
    )


def entries(text: str) -> list[str]:
    """Split one list of amplitudes, at the strongest separator that it holds."""
    if ";" in text or ("\t" in text and _DECIMAL_COMMA.search(text)):
        cells = _DECIMAL_COMMA.sub(".", text).replace("\t", ";").split(";")
        if "," in text and _may_be_two_rows(cells):
            raise KetsmithError(f"{MATRIX[:-1]}, and write decimals with a point.")
    elif "," in text:
        if _COMMAS_AND_SPACES.fullmatch(text) and _DECIMAL_COMMA.search(text):
            raise KetsmithError("commas and spaces are mixed; write decimals with a point.")
        cells = text.split(",")
    elif len(cells := text.split()) == 1 and "\t" not in text:
        return cells
    elif text.count("\t") > 1 and re.search(r"\S *\t *\t", text):
        cells = text.split("\t")  # a spreadsheet's empty cell must not vanish
    elif not _SPACED_NUMBERS.fullmatch(text):
        # NumPy pads "0.  +0.j", but never its widest entry. That tells it from "0.5 -0.5j".
        printed = list(_NUMPY_ENTRY.finditer(text))
        if not _NUMPY_ENTRY.sub("", text).strip() and not all(entry[1] for entry in printed):
            return [entry[0] for entry in printed]
        closed_up = re.sub(r"\s*([*/^])\s*|\s+([+-])\s+", r"\1\2", " ".join(text.split()))
        return re.findall(r"(?:\([^()]*\)|\S)+", closed_up)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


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
