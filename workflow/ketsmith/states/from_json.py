"""A state in JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import amplitudes, are_numbers, joined
from ketsmith.states.columns import (
    PARTS,
    Column,
    require_in_order,
    role_of,
    roles_of,
    terms_in_columns,
    terms_in_rows,
)
from ketsmith.states.kinds import State, as_dense
from ketsmith.states.limits import require_few_amplitudes, require_short_json
from ketsmith.states.terms import bits_in, repeated, state_in_mapping
from ketsmith.states.text import read_state

MAX_NESTING = 20
_OTHER_SERIES = re.compile(r"prob\w*|counts?|phases?|angles?", re.IGNORECASE)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left alone, JSON keeps only the last amplitude of a repeated bit string."""
    if len(content := dict(pairs)) < len(pairs):
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1 and bits_in(key):
                raise repeated(key)
    return content


def load_json(text: str, one_state: bool) -> Any:
    require_short_json(text, one_state)
    too_deep = KetsmithError(f"the JSON is nested more than {MAX_NESTING} deep.")
    try:
        content = json.loads(text, object_pairs_hook=_object)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise KetsmithError(f"this is not JSON: {error}.") from None
    level: Iterable[Any] = [content]
    unseen = text.count("[") + text.count("{")
    for _ in range(MAX_NESTING):
        nests = [item for item in level if isinstance(item, (list, dict))]
        if not (unseen := unseen - len(nests)):
            return content  # without going through millions of numbers for one more list
        level = chain.from_iterable(n.values() if type(n) is dict else n for n in nests)
    if any(isinstance(item, (list, dict)) for item in level):
        raise too_deep
    return content


def _vector(content: Any) -> np.ndarray:
    if not isinstance(state := state_in_json(content), np.ndarray):
        require_few_amplitudes(2 ** min(state.qubits, 10_000))
    return as_dense(state)


def _columns(content: dict[str, Any], length: int) -> list[Column]:
    names = [key for key, cells in content.items() if type(cells) is list and len(cells) == length]
    return [Column(n, role, content[n]) for n, role in zip(names, roles_of(names), strict=True)]


def _has_bit_strings(cells: Any) -> bool:
    return type(cells) is list and bool(cells) and type(cells[0]) is str and bool(bits_in(cells[0]))


def _from_parts(content: dict[str, Any]) -> State:
    labelled = [key for key, cells in content.items() if _has_bit_strings(cells)]
    names = [key for key in content if key.lower() != "state" or key in labelled]
    roles = dict.fromkeys(content, "real") | dict(zip(names, roles_of(names), strict=True))
    real, imaginary, wrong = (
        [content[key] for key in content if roles[key] == role] for role in (*PARTS, "no amplitude")
    )
    if wrong or max(len(real), len(imaginary)) != 1:
        raise KetsmithError(
            "a JSON state is a list, or has bit strings as keys, or one key like state, or the "
            "keys re and im."
        )
    parts = real + imaginary
    if all(type(part) is list and len(part) == len(parts[0]) for part in parts) and (
        terms := terms_in_columns(_columns(content, len(parts[0])))
    ):
        return terms
    state = _vector(imaginary[0]) if imaginary else state_in_json(real[0])
    if not isinstance(state, np.ndarray):
        return state
    if imaginary:
        if len(real_part := _vector(real[0]) if real else np.zeros(len(state))) != len(state):
            raise KetsmithError("the real and the imaginary parts differ in length.")
        state = joined(real_part, state)
    if uneven := [key for key in labelled if len(content[key]) != len(state)]:
        raise KetsmithError(f"'{uneven[0]}' and the amplitudes differ in length.")
    require_in_order(_columns(content, len(state)))
    return state


def _from_records(records: list[dict[str, Any]]) -> State:
    """A record for each amplitude, which may leave out a part that is zero."""
    keys = [
        key
        for key in dict.fromkeys(chain.from_iterable(records))
        if role_of(key) or are_numbers(first := [records[0].get(key)]) or _has_bit_strings(first)
    ]
    parts = {key for key in keys if role_of(key) in PARTS}
    if any(map(parts.isdisjoint, records)):
        raise KetsmithError("each record needs a key like re, im or amplitude.")
    columns = {key: [record.get(key, 0) for record in records] for key in keys}
    if any({list, dict} & set(map(type, columns[key])) for key in parts):
        raise KetsmithError("this is a list of states; give one.")
    return _from_parts(columns)


def _from_split(names: Any, index: Any, rows: Any) -> State:
    """A table whose names stand apart from its rows, as pandas writes it with orient="split"."""
    width = len(set(map(str, names)))
    if width < len(names) or not all(type(row) is list and len(row) == width for row in rows):
        raise KetsmithError("each cell in a row of the data needs a column name of its own.")
    columns = {str(name): [row[at] for row in rows] for at, name in enumerate(names)}
    if list(columns) == ["0", "1"]:  # columns without names
        columns = {"re": columns["0"], "im": columns["1"]}
    return _from_parts({"": index} | columns)


def _from_object(content: dict[str, Any]) -> State:
    if type(content.get("columns")) is type(content.get("data")) is list:
        return _from_split(content["columns"], content.get("index"), content["data"])
    if content.keys() == {"name", "index", "data"} and _OTHER_SERIES.fullmatch(
        str(content["name"])
    ):
        raise KetsmithError(f"'{content['name']}' does not head amplitudes; give them as re,im.")
    if len(content) > 2 and all(key == str(at) for at, key in enumerate(content)):
        return state_in_json(list(content.values()))  # as pandas writes a column
    if content and (all(map(bits_in, content)) or re.match("0[01]", next(iter(content)))):
        return state_in_mapping(content)
    columns = list(content.values())
    if any(role_of(key) not in PARTS for key in content) and all(
        type(column) is dict and list(column) == list(columns[0]) and "".join(column).isdecimal()
        for column in columns
    ):  # as pandas writes a table
        lists = {key: list(column.values()) for key, column in content.items()}
        return _from_parts({"": list(columns[0])} | lists)
    for key, strings in content.items():
        if re.fullmatch("stabili[sz]ers?|generators", key.lower()) and not any(
            role_of(other) in PARTS for other in content
        ):
            return state_in_json(strings)
    return _from_parts(content)


def _from_list(content: list[Any]) -> State | None:
    if are_numbers(content):
        return amplitudes(content)
    kinds = set(map(type, content))
    if kinds == {dict}:
        return _from_records(content)
    if kinds != {list} or not all(content):
        return None
    if terms := terms_in_rows(content):
        return terms
    if len(content) > 2 and set(map(len, content)) == {2}:
        return joined(*(amplitudes([row[part] for row in content]) for part in (0, 1)))
    return None


def state_in_json(content: Any) -> State:
    if isinstance(content, list | dict):
        require_few_amplitudes(len(content))
    if isinstance(content, dict):
        return _from_object(content)
    if isinstance(content, list) and (state := _from_list(content)) is not None:
        return state
    return read_state(
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    )
