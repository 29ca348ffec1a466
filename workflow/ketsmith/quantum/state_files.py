"""Files of one state, or of many."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_text import (
    MATRIX,
    MAX_CHARACTERS,
    amplitude,
    checked_state,
    entries,
    plain,
    read_state,
)

SUFFIXES = (".npy", ".json", ".csv", ".tsv", ".txt")
MAX_BYTES = 5 * MAX_CHARACTERS
_PART = {
    "real": re.compile(r"(state.?)?re(al)?(.?part)?|amp(litude)?s?|value|coeff(icient)?"),
    "imaginary": re.compile(r"(state.?)?im(ag(inary)?)?(.?part)?"),
}
_STARTS_A_STATE = re.compile(
    r"[-+\d.([|]|(sqrt|exp|cos|sin|pi|nan|inf|array|statevector|tensor|ghz|dicke|cluster)(?![a-z ])"
    r"|[ijew](?![a-z])|bell$|\w+\s*=\s*[(|\d]"
)


def _load(path: Path) -> Any:
    """An array, JSON content or text."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise KetsmithError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False), dtype=complex)
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else text
    except OSError as error:
        raise KetsmithError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise KetsmithError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise KetsmithError(f"{path} is not JSON: {error}.") from None
    except (ValueError, TypeError, EOFError, RecursionError):
        raise KetsmithError(f"{path} does not hold a plain array of numbers.") from None


def _split_titles(text: str) -> tuple[list[str], list[str]]:
    """The lines above the first number, and those from it on, less empty ones and comments."""
    lines = [
        line.rstrip(",; \t") for raw in text.splitlines() if (line := plain(raw.partition("#")[0]))
    ]
    lines = [line for line in lines if line and not line.startswith("sep=")]
    start = next((i for i, line in enumerate(lines) if _STARTS_A_STATE.match(line)), len(lines))
    return lines[:start], lines[start:]


def _part_of(name: str) -> str | None:
    return next(
        (part for part, pattern in _PART.items() if pattern.fullmatch(name.strip().lower())), None
    )


def _under_header(header: str, lines: list[str]) -> np.ndarray | None:
    """The state in columns named like `re` and `im`, if there are such."""
    separator = next((mark for mark in ";\t," if mark in header), " ")
    names, *rows = csv.reader([header, *lines], delimiter=separator, skipinitialspace=True)
    parts = [_part_of(name) for name in names]
    if "real" not in parts or len(names) == 1:
        return None
    vector = np.zeros(len(rows), dtype=complex)
    for index, row in enumerate(rows):
        if len(row) != len(names):
            raise KetsmithError(f"entry {index} has {len(row)} cells under {len(names)} headings.")
        for name, part, cell in zip(names, parts, row, strict=True):
            if part:
                value = amplitude(cell.replace(",", "."), index)
                vector[index] += 1j * value if part == "imaginary" and not np.imag(value) else value
            elif cell.strip(" |>").lstrip("0") not in (
                f"{index}".lstrip("0"),
                f"{index:b}".lstrip("0"),
            ):
                raise KetsmithError(
                    f"the column '{name}' does not count 0, 1, 2, ...; list every amplitude in "
                    "order."
                )
    return vector


def state_in_text(text: str) -> np.ndarray:
    """One state: as on the command line, or as a column, or as real and imaginary columns."""
    titles, lines = _split_titles(text)
    if titles and (vector := _under_header(titles[-1], lines)) is not None:
        return vector
    if not lines:
        return read_state(titles[-1] if titles else "")
    if len(lines) == 1 or re.search(r"[\[|]", "".join(lines)):
        return read_state("\n".join(lines))
    rows = [entries(line) for line in lines]
    widths = set(map(len, rows))
    if (
        widths <= {1, 2}
        and all(re.fullmatch(r"[+-]?\d+(,\d+)?", line) for line in lines)
        and 2 in widths
    ):
        raise KetsmithError(
            "a line like 0,5 may be a decimal or two columns; write decimals with a point, or "
            "add the heading re,im."
        )
    if widths == {1} or (widths == {2} and len(rows) > 2):
        cells = np.array(
            [[amplitude(cell, index) for cell in row] for index, row in enumerate(rows)]
        )
        if widths == {2} and (np.iscomplex(cells).any() or (cells[:, 0] == range(len(rows))).all()):
            raise KetsmithError("the two columns are unclear; head them re,im or index,amplitude.")
        return cells[:, 0] + 1j * cells[:, 1] if widths == {2} else cells[:, 0]
    raise KetsmithError(f"{MATRIX[:-1]}, or two columns headed re,im.")


def _state_in_json(content: Any) -> np.ndarray:
    if isinstance(content, dict):
        parts = {_part_of(key): value for key, value in content.items()}
        if "real" in parts and "imaginary" in parts:
            real, imaginary = (
                np.atleast_1d(_state_in_json(parts[p])) for p in ("real", "imaginary")
            )
            if len(real) != len(imaginary):
                raise KetsmithError("the real and the imaginary parts differ in length.")
            return real + 1j * imaginary
        if content and all(re.fullmatch("[01]+", key) for key in content):
            return read_state("+".join(f"({value})|{key}>" for key, value in content.items()))
        if len(content) == 1:
            return _state_in_json(*content.values())
        raise KetsmithError("a JSON state is a list, or has the keys re and im.")
    if isinstance(content, list) and content:
        if all(isinstance(entry, dict) for entry in content):
            return np.concatenate([_state_in_json(entry) for entry in content])
        if len(content) > 2 and all(isinstance(row, list) and len(row) == 2 for row in content):
            return np.array(
                [amplitude(f"({re_})+({im})*i", i) for i, (re_, im) in enumerate(content)]
            )
    return read_state(
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    )


def read_state_file(path: Path) -> np.ndarray:
    content = _load(path)
    if isinstance(content, np.ndarray):
        return content
    return _state_in_json(content) if path.suffix.lower() == ".json" else state_in_text(content)


def read_states_file(path: Path) -> list[np.ndarray]:
    """Normalised states: one for each row of an array, item of a JSON list or line of text."""
    content = _load(path)
    rows: Any
    if isinstance(content, np.ndarray):
        rows, read = np.atleast_2d(content), np.asarray
    elif path.suffix.lower() == ".json":
        rows, read = content if isinstance(content, list) else [content], _state_in_json  # type: ignore[assignment]
    else:
        rows, read = _split_titles(content)[1], read_state  # type: ignore[assignment]
    states = []
    for number, row in enumerate(rows, start=1):
        try:
            states.append(checked_state(read(row))[0])
        except KetsmithError as error:
            reason = str(error).replace("; --pad fills with zeros", "")
            raise KetsmithError(f"{path}, state {number}: {reason}") from None
    if not states:
        raise KetsmithError(f"{path} holds no state; write one on each line.")
    return states
