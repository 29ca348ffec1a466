"""A state vector as people type it: amplitudes, kets or a name."""

import re
import unicodedata
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum import named_states
from ketsmith.quantum.expressions import NUMBER, evaluate

MAX_QUBITS = 14
MAX_CHARACTERS = 10_000_000
_SPELLINGS = str.maketrans(
    {"−": "-", "–": "-", "⟩": ">", "\u232a": ">", "\u3009": ">", "∣": "|", "π": "pi", "√": "sqrt"}
    | dict.fromkeys("·×⊗", "*")
    | dict.fromkeys("\"'\ufeff", "")
    | {"{": "[", "}": "]"}
)
_WRAPPER = re.compile(
    r"(?:array|statevector|tensor)\s*\(\s*(\[.*\])"
    r"(?:\s*,\s*(?:dtype=[\w.]+|dims=\([\d, ]*\)))*\s*\)",
    re.DOTALL,
)
_NUMPY_ENTRY = re.compile(rf"[+-]?{NUMBER}(\s*)[+-]{NUMBER}j")
_NAME = re.compile(r"(bell|ghz|w|dicke|cluster)(?:\s*[:(]?\s*(\d{1,9})(?:\s*,\s*(\d{1,9}))?\)?)?")
MATRIX = "this is a matrix, not a state vector; give one row of amplitudes."
ONE_NUMBER = "one number is no state; list all its amplitudes, or write a basis state like |11>."


def plain(text: str) -> str:
    text = re.sub(r"""(["'][+-]?\d+),(\d+["'])""", r"\1.\2", text)  # a quoted decimal comma
    text = unicodedata.normalize("NFKC", text.replace("²", "^2").replace("³", "^3"))
    return re.sub(r"\b(?:np|numpy|c?math)\.", "", text.translate(_SPELLINGS).lower())


def require_few_qubits(qubits: int) -> None:
    if qubits > MAX_QUBITS:
        raise KetsmithError(f"the state has {qubits} qubits, and the limit is {MAX_QUBITS}.")


def require_few_amplitudes(count: int) -> None:
    require_few_qubits((count - 1).bit_length())


def require_short(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise KetsmithError(
            f"the state is longer than {MAX_CHARACTERS:,} characters; the limit is {MAX_QUBITS} "
            "qubits."
        )


def _named(name: str, qubits: str | None, ones: str | None) -> np.ndarray:
    if name == "bell" and not qubits:
        return named_states.ghz(2)
    if name == "bell" or not qubits or int(qubits) == 0 or (name == "dicke") != bool(ones):
        raise KetsmithError("write a name as bell, ghz:4, w:3, cluster:4 or dicke:4,2.")
    require_few_qubits(size := int(qubits))
    if name in ("ghz", "cluster"):
        return getattr(named_states, name)(size)
    if int(ones or 1) > size:
        raise KetsmithError(f"a Dicke state of {size} qubits cannot have {ones} ones.")
    return named_states.dicke(size, int(ones or 1))


def _from_kets(text: str) -> np.ndarray:
    if first := re.search(r"\|([01]+)>", text):
        require_few_qubits(len(first[1]))  # before a long sum is worked out
    try:
        kets = evaluate(text)
    except KetsmithError as error:
        raise KetsmithError(f"the kets cannot be read: {error}.") from None
    if not isinstance(kets, dict):
        raise KetsmithError("a coefficient of the kets is not finite.")
    widths = sorted(set(map(len, kets)))
    if len(widths) > 1:
        raise KetsmithError(f"the kets differ in length: {widths[0]} and {widths[-1]} qubits.")
    require_few_qubits(widths[0])
    vector = np.zeros(2 ** widths[0], dtype=complex)
    vector[[int(bits, 2) for bits in kets]] = list(kets.values())
    return vector


def amplitude(text: str, position: int) -> complex:
    if not text.strip():
        raise KetsmithError(f"entry {position} is empty; write 0 for zero.")
    try:
        if re.fullmatch("0[01]+", bits := text.strip()):
            raise KetsmithError(f"it may be a bit string, whose ket is written |{bits[:30]}>")
        value = evaluate(plain(text).strip())
    except KetsmithError as error:
        raise KetsmithError(
            f"entry {position}, '{text.strip()[:30]}', is no number: {error}."
        ) from None
    if isinstance(value, dict):
        raise KetsmithError(f"entry {position} is a ket; give either amplitudes or kets.")
    return value


def entries(text: str) -> list[str]:
    """Split one list of amplitudes, at the strongest separator that it holds."""
    if ";" in text or ("\t" in text and re.search(r"\d,\d", text)):
        cells = [re.sub(r"(?<=\d),(?=\d)", ".", cell) for cell in re.split(r"[;\t]", text)]
        numbers = [cell.strip(" +-") for cell in cells if re.fullmatch(r" *[+-]?\d+\.\d+ *", cell)]
        # As decimals, the amplitudes of a unit vector would all start with "0,".
        if (
            "," in text
            and len(numbers) > 1
            and any(float(n) >= 1 for n in numbers)
            and len(cells) == 2
        ):
            raise KetsmithError(f"{MATRIX[:-1]}, and write decimals with a point.")
    elif "," in text:
        if re.fullmatch(r"(\s*[+-]?\d+(,\d+)?,?(?=\s|$)){2,}", text) and re.search(r"\d,\d", text):
            raise KetsmithError("commas and spaces are mixed; write decimals with a point.")
        cells = text.split(",")
    elif re.search(r"\S *\t *\t", text):  # a spreadsheet's empty cell must not vanish
        cells = text.split("\t")
    else:
        # NumPy pads "0.  +0.j", but never its widest entry. That tells it from "0.5 -0.5j".
        printed = list(_NUMPY_ENTRY.finditer(text))
        if not _NUMPY_ENTRY.sub("", text).strip() and not all(entry[1] for entry in printed):
            return [entry[0] for entry in printed]
        joined = re.sub(r"\s*([*/^])\s*|\s+([+-])\s+", r"\1\2", text)
        return re.findall(r"(?:\([^()]*\)|\S)+", joined)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def read_state(text: str) -> np.ndarray:
    """The amplitudes that `text` stands for, not yet checked or normalised."""
    require_short(text)
    text = plain(text).strip()
    text = re.sub(r"\A(\|\w+>|\w+)\s*=\s*", "", text)  # a leading "|psi> ="
    if name := _NAME.fullmatch(text):
        return _named(*name.groups())
    if "|" in text:
        return _from_kets(text)
    if "..." in text:
        raise KetsmithError("'...' leaves amplitudes out; save the whole array with numpy.save.")
    if wrapped := _WRAPPER.fullmatch(text):
        text = wrapped[1]
    elif re.fullmatch(r"\((?:[^()]|\([^()]*\))*\)", text):
        text = text[1:-1]
    if bracketed := re.fullmatch(r"\[(.*)\]", text, re.DOTALL):
        text = bracketed[1]
    if "[" in text:
        if not re.fullmatch(r"(?:\s*\[[^][]*\]\s*,?)+\s*", text):
            raise KetsmithError("the brackets do not form one list of amplitudes.")
        rows = [entries(row) for row in re.findall(r"\[([^][]*)\]", text)]
        if len(rows) > 1 and any(len(row) != 1 for row in rows):
            raise KetsmithError(MATRIX)
        cells = [cell for row in rows for cell in row]
    else:
        cells = entries(text)
    require_few_amplitudes(len(cells))
    vector = np.array([amplitude(cell, index) for index, cell in enumerate(cells)], dtype=complex)
    if len(vector) == 1 and not bracketed:
        raise KetsmithError(ONE_NUMBER)
    return vector


def checked_state(amplitudes: Any, pad: bool = False) -> tuple[np.ndarray, float]:
    """The normalised state, and the norm that it had."""
    try:
        vector = np.asarray(amplitudes, dtype=complex)
    except (TypeError, ValueError, OverflowError):
        raise KetsmithError("a state must be a flat list of numbers.") from None
    if vector.ndim == 0:
        raise KetsmithError(ONE_NUMBER)
    if np.count_nonzero(np.array(vector.shape) > 1) > 1:
        raise KetsmithError(MATRIX)
    vector = vector.ravel()
    if not len(vector):
        raise KetsmithError("the state is empty.")
    qubits = max(1, (len(vector) - 1).bit_length())
    require_few_qubits(qubits)
    if not np.isfinite(vector).all():
        raise KetsmithError(f"entry {np.argmin(np.isfinite(vector))} (from 0) is not finite.")
    if len(vector) != 2**qubits and not pad:
        if len(vector) == 1:
            raise KetsmithError(ONE_NUMBER)
        raise KetsmithError(
            f"{len(vector)} is not a power of two, so this is no state of qubits; --pad fills with "
            "zeros."
        )
    parts = np.pad(vector, (0, 2**qubits - len(vector))).view(float)
    largest = float(np.abs(parts).max())
    if largest == 0:
        raise KetsmithError("the vector is zero, which is no state.")
    parts = parts / largest  # squaring 1e200 would overflow, and 1e-200 vanish
    norm = float(np.linalg.norm(parts))
    return (parts / norm).view(complex), norm * largest
