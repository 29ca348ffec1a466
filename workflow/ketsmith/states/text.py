"""A state as people type it: amplitudes, kets, bit strings, stabilisers or a name."""

import re

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import MATRIX, amplitudes, entries, plain
from ketsmith.states.expressions import NUMBER, evaluate
from ketsmith.states.kinds import SparseState, State
from ketsmith.states.limits import require_few_amplitudes, require_short
from ketsmith.states.names import named_state
from ketsmith.states.stabilisers import are_stabilisers, typed_stabilisers
from ketsmith.states.terms import sparse_state, typed_mapping

_WRAPPER = re.compile(
    r"(?:array|statevector|tensor)\s*\(\s*(\[.*\])"
    r"(?:\s*,\s*(?:dtype=[\w.]+|dims=\([\d, ]*\)))*\s*\)",
    re.DOTALL,
)
# C++ prints a complex number as (re,im). Several on each of several lines would be a matrix.
_PAIR = rf"\([+-]?{NUMBER},[+-]?{NUMBER}\)"
PAIRS = re.compile(rf"{_PAIR}(?:(?:[ \t]++{_PAIR})++|(?:[ \t]*+\n\s*+{_PAIR})++)")
ONE_NUMBER = "one number is no state; list all its amplitudes, or write a basis state like |11>."


def _from_kets(text: str) -> SparseState:
    try:
        kets = evaluate(text)
    except KetsmithError as error:
        raise KetsmithError(f"the kets cannot be read: {str(error).rstrip('.')}.") from None
    if not isinstance(kets, dict):
        raise KetsmithError("a coefficient of the kets is not finite.")
    widths = sorted(set(map(len, kets)))
    if len(widths) > 1:
        raise KetsmithError(f"the kets differ in length: {widths[0]} and {widths[-1]} qubits.")
    return sparse_state(list(kets), np.array(list(kets.values()), dtype=complex))


def _from_amplitudes(text: str) -> np.ndarray:
    if "..." in text:
        raise KetsmithError("'...' leaves amplitudes out; save the whole array with numpy.save.")
    if PAIRS.fullmatch(text):
        require_few_amplitudes(text.count("("))
        return np.array(re.findall(r"[^\s(,)]+", text), dtype=float).view(complex)
    if wrapped := _WRAPPER.fullmatch(text):
        text = wrapped[1]
    elif re.fullmatch(r"\((?:[^()]++|\([^()]*\))*+\)", text):
        text = text[1:-1]
    if bracketed := re.fullmatch(r"\[(.*)\]", text, re.DOTALL):
        text = bracketed[1]
    if "[" in text:
        if not re.fullmatch(r"(?:\s*\[[^][]*\]\s*,?)++\s*", text):
            raise KetsmithError("the brackets do not form one list of amplitudes.")
        rows = [entries(row) for row in re.findall(r"\[([^][]*)\]", text)]
        if len(rows) > 1 and any(len(row) != 1 for row in rows):
            raise KetsmithError(MATRIX)
        cells = [cell for row in rows for cell in row]
    else:
        cells = entries(text)
    require_few_amplitudes(len(cells))
    vector = amplitudes(cells)
    if len(vector) == 1 and not bracketed:
        raise KetsmithError(ONE_NUMBER)
    return vector


def read_state(text: str, known_short: bool = False) -> State:
    """The state that `text` stands for, not yet checked or normalised."""
    if not known_short:
        require_short(text)
    text = plain(text).strip()
    text = re.sub(r"\A(\|\w+>|\w+)\s*=\s*", "", text)  # a leading "|psi> ="
    if (state := named_state(text)) is not None:
        return state
    if are_stabilisers(text):
        return typed_stabilisers(text)
    if terms := typed_mapping(text):
        return terms
    return _from_kets(text) if "|" in text else _from_amplitudes(text)
