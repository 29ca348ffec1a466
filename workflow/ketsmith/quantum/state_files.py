"""Files of one state, or of many."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_tables import role_of, state_in_text, state_lines
from ketsmith.quantum.state_text import MAX_CHARACTERS, amplitude, checked_state, read_state

SUFFIXES = (".npy", ".json", ".csv", ".tsv", ".txt")
MAX_BYTES = 5 * MAX_CHARACTERS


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


def _from_parts(content: dict[str, Any]) -> np.ndarray:
    roles = [role_of(key) for key in content]
    factors = {"real": 1, "imaginary": 1j}
    parts = [
        factors[r] * _state_in_json(v)
        for r, v in zip(roles, content.values(), strict=True)
        if r in factors
    ]
    if not parts or "no amplitude" in roles or max(map(roles.count, factors)) > 1:
        raise KetsmithError(
            "a JSON state is a list, or has one key like state, or the keys re and im."
        )
    if len(set(map(len, parts))) > 1:
        raise KetsmithError("the real and the imaginary parts differ in length.")
    return np.sum(parts, axis=0)


def _state_in_json(content: Any) -> np.ndarray:
    if isinstance(content, dict):
        if content and all(re.fullmatch("[01]+", key) for key in content):
            return read_state("+".join(f"({value})|{key}>" for key, value in content.items()))
        return _from_parts(content)
    if isinstance(content, list) and content:
        if all(isinstance(entry, dict) for entry in content):
            amplitudes = [_from_parts(entry) for entry in content]
            if any(len(entry) != 1 for entry in amplitudes):
                raise KetsmithError("this is a list of states; give one.")
            return np.concatenate(amplitudes)
        if len(content) > 2 and all(isinstance(row, list) and len(row) == 2 for row in content):
            return np.array([amplitude(f"({a})+({b})*i", i) for i, (a, b) in enumerate(content)])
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
    content, states = _load(path), list[np.ndarray]()
    rows: Any
    read: Callable[[Any], np.ndarray]
    try:
        if isinstance(content, np.ndarray):
            rows, read = np.atleast_2d(content), np.asarray
        elif path.suffix.lower() == ".json":
            rows, read = content if isinstance(content, list) else [content], _state_in_json
        else:
            rows, read = state_lines(content), read_state
        for row in rows:
            states.append(checked_state(read(row))[0])
    except KetsmithError as error:
        reason = str(error).replace("; --pad fills with zeros", "")
        raise KetsmithError(f"{path}, state {len(states) + 1}: {reason}") from None
    if not states:
        raise KetsmithError(f"{path} holds no state; write one on each line.")
    return states
