"""How large a state may be: one limit for each kind, and those of its text."""

import re

from ketsmith.errors import KetsmithError

MAX_QUBITS = 1000
MAX_DENSE_QUBITS = 20
MAX_TERMS = 2000  # of a sparse state; with more it has to be a vector
MAX_STABILISERS = 5000  # the redundant ones included
MAX_DICKE_SIZE = 2500  # ones × zeros, with which the circuit grows
MAX_CHARACTERS = 150_000_000
MAX_LINES = 3_000_000
MAX_CELLS = 8 * 2**MAX_DENSE_QUBITS  # a table may have other columns beside the amplitudes
MAX_NESTS = 3_000_000  # the lists and objects in JSON
HEADINGS = 100  # lines that may open with a digit, and yet hold no amplitude

_LINE_ENDS = "\n\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_LINE_OF_NUMBERS = r"(?:.*+\n)*?[ \t(]*+[-+.\d].*+\n"
# What may be one amplitude counts once: 0,5 before a semicolon, (0.6,0), or 0.6 +0.8j.
_AMPLITUDE = (
    r"[ \t]*+[-+]?[\w.(\[][^\s,;:|]*+(?:,[^\s,;]++(?=[\s;]))?(?: ++[-+] *+[-+.\deE]*+[ij]\)?)?[,;]?"
)


def too_large(source: object, most_bytes: int) -> KetsmithError:
    return KetsmithError(
        f"{source} is larger than {most_bytes // 10**6} MB, and the limit is {MAX_DENSE_QUBITS} "
        "qubits for a vector."
    )


def require_few_qubits(qubits: int, limit: int = MAX_QUBITS) -> None:
    if qubits > limit:
        raise KetsmithError(f"the state has {qubits:,} qubits, and the limit is {limit:,}.")


def require_few_amplitudes(count: int) -> None:
    if (qubits := (count - 1).bit_length()) > MAX_DENSE_QUBITS:
        raise KetsmithError(
            f"the state has {qubits} qubits, and the limit is {MAX_DENSE_QUBITS} for a vector."
        )


def require_few_terms(terms: int, qubits: int) -> None:
    require_few_qubits(qubits)
    if terms > MAX_TERMS and qubits > MAX_DENSE_QUBITS:
        raise KetsmithError(
            f"the state has too many terms; above {MAX_DENSE_QUBITS} qubits the limit is "
            f"{MAX_TERMS:,}."
        )


def _over(limit: int, unit: str) -> KetsmithError:
    return KetsmithError(
        f"the text has over {limit:,} {unit}, and the limit is {MAX_DENSE_QUBITS} qubits for a "
        "vector."
    )


def _opens_with_more(text: str, pattern: str, count: int) -> bool:
    """Counts without keeping anything, and stops as soon as the answer is known."""
    return len(text) > count and bool(re.match(f"(?>{pattern}){{{count + 1}}}+", text))


def require_short_lines(text: str) -> None:
    """Quick checks before any work on the cells. What passes is counted exactly later."""
    most = 2**MAX_DENSE_QUBITS
    if len(text) > MAX_CHARACTERS:
        raise _over(MAX_CHARACTERS, "characters")
    if sum(map(text.count, _LINE_ENDS)) > MAX_LINES:
        raise _over(MAX_LINES, "lines")
    if _opens_with_more(text, _LINE_OF_NUMBERS, most + HEADINGS):
        raise _over(most, "lines of numbers")
    if any(_opens_with_more(line, _AMPLITUDE, most) for line in text.split("\n")):
        raise _over(most, "numbers on one line")


def require_short(text: str) -> None:
    """For the text of one state."""
    require_short_lines(text)
    if _opens_with_more(text, r"[\s,;]*+[^\s,;]++", MAX_CELLS):
        raise _over(MAX_CELLS, "cells")


def require_short_json(text: str, one_state: bool) -> None:
    """Before it is parsed. No list or object of a state has more items than a vector."""
    if text.count("[") + text.count("{") > MAX_NESTS:
        raise _over(MAX_NESTS, "lists and objects")
    if one_state and text.count(",") > MAX_CELLS:
        raise _over(MAX_CELLS, "cells")
    for items in re.finditer(rf"[][{{}}][^][{{}}]{{{2**MAX_DENSE_QUBITS},}}+", text):
        require_few_amplitudes(text.count(",", *items.span()) + 1)
