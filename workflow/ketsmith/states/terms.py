"""A sparse state, from bit strings and their amplitudes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import NUMPY_TYPE, amplitudes, joined, plain, quoted
from ketsmith.states.kinds import SparseState
from ketsmith.states.limits import require_few_amplitudes, require_few_qubits

LOST_ZEROS = "a spreadsheet drops leading zeros unless the column is text"
_LABEL = re.compile(r"\s*+=?(?:0b)?[| ]*[01][01|>_ ]*+\s*")  # ="01" keeps its zeros in Excel
_NUMPY_STRING = re.compile(r"\bstr_\((\w+)\)")


def bits_in(label: str) -> str:
    """The bit string in 0101, |0101> or 01 01, and nothing if there is none."""
    if not label.strip("01"):
        return label
    if not _LABEL.fullmatch(label if label.isascii() else plain(label)):
        return ""
    return re.sub("0b|[^01]", "", label)


def repeated(label: str) -> KetsmithError:
    return KetsmithError(f"{quoted(label)} is listed twice; give it one amplitude.")


def sparse_state(labels: Sequence[str], values: np.ndarray) -> SparseState:
    strings = list(map(bits_in, labels))
    if not strings:
        raise KetsmithError("the state is empty.")
    if "" in strings:
        label = labels[strings.index("")].strip()
        cause = "; a spreadsheet made it a number, so keep the column as text" * ("e+" in label)
        raise KetsmithError(f"{quoted(label)} is no bit string{cause}.")
    shortest, longest = min(strings, key=len), max(strings, key=len)
    if len(shortest) != len(longest):
        raise KetsmithError(
            f"the bit strings differ in length, as {quoted(shortest)} has {len(shortest)} bits and "
            f"another {len(longest)}; {LOST_ZEROS}."
        )
    require_few_qubits(len(longest))
    if len(set(strings)) < len(strings):
        raise repeated(Counter(strings).most_common(1)[0][0])
    return SparseState(len(longest), tuple(int(bits, 2) for bits in strings), values)


def require_no_counts(cells: Sequence[Any]) -> None:
    def numbers() -> Iterator[str]:
        return (NUMPY_TYPE.sub("", str(cell)).strip().strip("()") for cell in cells)

    if all(map(str.isdecimal, numbers())) and any(float(number) > 1 for number in numbers()):
        raise KetsmithError("these may be counts of outcomes; write amplitudes with a point.")


def _parts(value: Any) -> Sequence[Any]:
    if isinstance(value, Mapping) and value and value.keys() <= {"re", "im", "real", "imag"}:
        return value.get("re", value.get("real", 0)), value.get("im", value.get("imag", 0))
    return value if isinstance(value, list | tuple) and len(value) == 2 else (value, 0)


def _amplitudes(values: list[Any]) -> np.ndarray:
    """Each may also be [re, im] or {"re": ..., "im": ...}."""
    if not set(map(type, values)) & {list, tuple, dict}:
        return amplitudes(values)
    return joined(*map(amplitudes, zip(*map(_parts, values), strict=True)))


def state_in_mapping(terms: Mapping[Any, Any]) -> SparseState:
    labels, values = list(terms.keys()), [value for _, value in terms.items()]
    if wrong := [label for label in labels if not isinstance(label, str)]:
        raise KetsmithError(
            f"a key of type {type(wrong[0]).__name__} does not say how many qubits there are; "
            "write the keys as bit strings, like '0101'."
        )
    if all(isinstance(value, Integral) for value in values):
        require_no_counts(values)
    return sparse_state(labels, _amplitudes(values))


def typed_mapping(text: str) -> SparseState | None:
    """{"00": 0.6, "11": 0.8} after `plain`, with or without its braces."""
    if not re.match(r"\[?\s*(?:str_\(|\|)?\d[\d ]*[>)]?\s*:", text):
        return None
    require_few_amplitudes(text.count(":"))
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    if "(" in text:
        text = _NUMPY_STRING.sub(r"\1", text)
    first, *middle, last = text.split(":")
    labels, cells = [first], []
    for part in map(str.strip, middle):  # an amplitude, and the next bit string
        cut = max(map(part.rfind, ",;\n"))
        cut = cut if cut >= 0 else part.rfind(" ")
        cells.append(part[: max(cut, 0)])
        labels.append(part[cut + 1 :])
    cells = [cell.strip().rstrip(",;") for cell in [*cells, last]]
    require_no_counts(cells)
    values = [c[1:-1].split(",") if c[:1] + c[-1:] == "[]" else c for c in cells]
    return sparse_state(labels, _amplitudes(values))
