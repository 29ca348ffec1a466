"""Files of one state, or of many."""

import io
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.checked import checked_vector
from ketsmith.states.from_json import load_json, state_in_json
from ketsmith.states.kinds import State, as_dense
from ketsmith.states.limits import (
    MAX_CHARACTERS,
    require_few_amplitudes,
    require_few_qubits,
    too_large,
)
from ketsmith.states.lines import require_a_state_on_each_line, state_rows
from ketsmith.states.tables import state_in_text
from ketsmith.states.text import read_state

SUFFIXES = (".npy", ".json", ".csv", ".tsv", ".txt")
MAX_ARRAY_BYTES = 50_000_000
MAX_TARGET_QUBITS = 14
IF_A_TITLE = " Each line holds all the amplitudes of one state, and a comment starts with #."


def decoded(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 as Excel and PowerShell save it, with any line ends."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()


def array_or_text(path: Path) -> np.ndarray | str:
    is_array = path.suffix.lower() == ".npy"
    try:
        if path.stat().st_size > (limit := MAX_ARRAY_BYTES if is_array else MAX_CHARACTERS):
            raise too_large(path, limit)
        if is_array:
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            require_few_amplitudes(max(np.shape(array), default=1))
            return np.asarray(array, dtype=complex)
        return decoded(path.read_bytes())
    except OSError as error:
        raise KetsmithError(f"{path}: {error.strerror}.") from None
    except UnicodeError:
        raise KetsmithError(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8.") from None
    except (ValueError, TypeError, EOFError, RecursionError):
        raise KetsmithError(f"{path} does not hold a plain array of numbers.") from None


def read_state_file(path: Path, pad: bool = False) -> State:
    content = array_or_text(path)
    if isinstance(content, np.ndarray):
        return content
    if path.suffix.lower() == ".json":
        return state_in_json(load_json(content, one_state=True))
    return state_in_text(content, pad)


def _small(state: State) -> State:
    if isinstance(state, np.ndarray):
        require_few_qubits((max(state.shape, default=1) - 1).bit_length(), MAX_TARGET_QUBITS)
    else:
        require_few_qubits(state.qubits, MAX_TARGET_QUBITS)
    return state


def read_states_file(path: Path) -> list[np.ndarray]:
    """Normalised vectors: one for each row of an array, item of a JSON list or line of text."""
    content, states, place = array_or_text(path), dict[int, State](), ""
    rows: Iterable[tuple[int, Any]]
    read: Callable[[Any], State]
    vectors = []
    try:
        if isinstance(content, np.ndarray):
            unit, rows, read = "row", enumerate(np.atleast_2d(content), start=1), np.asarray
        elif path.suffix.lower() != ".json":
            unit, (rows, notes), read = "line", state_rows(content), read_state
        elif isinstance(items := load_json(content, one_state=False), list):
            require_few_amplitudes(len(items))  # so many are one state's [re, im] pairs
            unit, rows, read = "item", enumerate(items, start=1), state_in_json
        else:
            raise KetsmithError("the JSON must be a list of states, even of a single one.")
        for number, row in rows:
            place = f"{unit} {number}: "
            states[number] = _small(read(row))
        if unit == "line" and states:
            place = ""
            require_a_state_on_each_line(notes, states)
        for number, state in states.items():
            place = f"{unit} {number}: "
            vectors.append(checked_vector(as_dense(state))[0])
    except KetsmithError as error:
        reason = str(error).replace("; --pad fills with zeros", "")
        is_first = place.startswith("line") and number == next(iter(states), number)
        raise KetsmithError(f"{path}: {place}{reason}{IF_A_TITLE * is_first}") from None
    if not vectors:
        raise KetsmithError(f"{path} holds no state; write one on each line.")
    return vectors
