"""A state in JSON."""

import json
import re
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_tables import require_in_order, role_of
from ketsmith.quantum.state_text import amplitude, read_state, require_few_amplitudes

MAX_NESTING = 20


def load_json(text: str) -> Any:
    too_deep = KetsmithError(f"the JSON is nested more than {MAX_NESTING} deep.")
    try:
        content = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise KetsmithError(f"this is not JSON: {error}.") from None
    level = [content]
    for _ in range(MAX_NESTING + 1):
        nests = [item for item in level if isinstance(item, list | dict)]
        level = [x for nest in nests for x in (nest.values() if isinstance(nest, dict) else nest)]
    if nests:
        raise too_deep
    return content


def _from_parts(content: dict[str, Any]) -> np.ndarray:
    roles = {key: role_of(key) for key in content}
    real, imaginary, wrong = (
        [content[key] for key in content if roles[key] == role]
        for role in ("real", "imaginary", "no amplitude")
    )
    if wrong or max(len(real), len(imaginary)) != 1:
        raise KetsmithError(
            "a JSON state is a list, or has one key like state, or the keys re and im."
        )
    parts = [state_in_json(part) for part in real] + [1j * state_in_json(p) for p in imaginary]
    if len(parts[0]) != len(parts[-1]):
        raise KetsmithError("the real and the imaginary parts differ in length.")
    for key, other in content.items():
        is_column = isinstance(other, list) and len(other) == len(parts[0])
        if is_column and roles[key] not in ("real", "imaginary"):
            require_in_order(key, list(map(str, other)))
    return np.sum(parts, axis=0)


def _from_records(records: list[dict[str, Any]]) -> np.ndarray:
    """A record for each amplitude, which may leave out a part that is zero."""
    keys = [key for key in dict.fromkeys(k for record in records for k in record) if role_of(key)]
    parts = {key for key in keys if role_of(key) in ("real", "imaginary")}
    if not all(parts & record.keys() for record in records):
        raise KetsmithError("each record needs a key like re, im or amplitude.")
    if any(isinstance(record.get(key), list | dict) for record in records for key in parts):
        raise KetsmithError("this is a list of states; give one.")
    return _from_parts({key: [record.get(key, 0) for record in records] for key in keys})


def _from_bit_strings(content: dict[str, Any]) -> np.ndarray:
    if all(type(v) is int and v >= 0 for v in content.values()) and max(content.values()) > 1:
        raise KetsmithError("these may be counts of outcomes; write amplitudes with a point.")
    return read_state("+".join(f"({value})|{bits}>" for bits, value in content.items()))


def state_in_json(content: Any) -> np.ndarray:
    if isinstance(content, list | dict):
        require_few_amplitudes(len(content))
    if isinstance(content, dict):
        if content and all(re.fullmatch("[01]+", key) for key in content):
            return _from_bit_strings(content)
        return _from_parts(content)
    if isinstance(content, list) and content:
        if all(isinstance(entry, dict) for entry in content):
            return _from_records(content)
        if len(content) > 2 and all(isinstance(row, list) and len(row) == 2 for row in content):
            return np.array([amplitude(f"({a})+({b})*i", i) for i, (a, b) in enumerate(content)])
    return read_state(
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    )
