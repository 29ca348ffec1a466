"""Lists, dictionaries, arrays and strings: going through them, reading them and changing them."""

import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.arithmetic import checked, pay_for_comparing, shape
from ketsmith.replies.python.circuit import Register, Tape
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import NUMBERS, Stream, Undecided, Unknown

_SEQUENCES = (list, tuple, str, range, np.ndarray, Register)
_WIDE = re.compile(r"\d{4}")


def each(reading: Reading, source: Any) -> Iterator[Any]:
    """The items, at a step each. Raises `Undecided` as soon as they are in doubt."""
    if isinstance(source, Unknown):
        raise Undecided(source)
    if isinstance(source, Tape):
        raise Undecided(Unknown("the circuit's data", live=True))
    if isinstance(source, Stream) and reading.condition:
        reading.doubt_data(reading.condition)  # it may or may not be used up
        raise Undecided(reading.condition)
    if not isinstance(source, (*_SEQUENCES, dict, set, Stream)):
        raise TypeError(f"{type(source).__name__} has no items")
    doubts = len(reading.doubts)
    for item in source.items if isinstance(source, Stream) else source:
        reading.spend()
        yield item
        if isinstance(now := reading.since(doubts, source), Unknown):
            raise Undecided(now)


def items_of(reading: Reading, source: Any) -> list[Any]:
    return checked(list(each(reading, source)))


def new_set(reading: Reading, source: Any = ()) -> set[Any]:
    items = items_of(reading, source)
    if not reading.known(items).numeric:
        raise Undecided(Unknown("a set of anything but numbers"))  # its order varies by run
    return set(items)


def _require_plain_index(reading: Reading, array: np.ndarray, key: Any) -> None:
    """Arrays of indices are broadcast against each other, so the result can outgrow the array."""
    parts = key if isinstance(key, tuple) else (key,)
    shapes = [shape(reading, part) for part in parts if not isinstance(part, slice)]
    picked = int(np.prod(np.broadcast_shapes(*shapes), dtype=float))
    rest = array.size // max(min(array.shape, default=1), 1)
    reading.make_room(picked * rest if any(shapes) else 0)


def get_item(reading: Reading, owner: Any, key: Any) -> Any:
    if isinstance(owner, Tape):
        return Unknown("the circuit's data", live=True)
    if isinstance(owner, Unknown):
        return reading.blur(owner)
    if not isinstance(key, int) and (cause := reading.contents(key).unknown):
        return reading.blur(cause, owner)
    if not isinstance(owner, (*_SEQUENCES, dict)):
        raise TypeError(f"{type(owner).__name__} has no items")
    if isinstance(owner, np.ndarray):
        _require_plain_index(reading, owner, key)
    elif isinstance(key, slice):
        reading.spend(len(range(len(owner))[key]) // 4)
    return checked(owner[key])


def set_item(reading: Reading, owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, Unknown) and owner.imported and owner.origin.startswith("matplotlib"):
        return  # a setting for plots
    if not isinstance(owner, list | dict | np.ndarray | Unknown):
        raise not_allowed(f"changing an item of a {type(owner).__name__}")
    needed = [key, value] if isinstance(owner, np.ndarray) or isinstance(key, slice) else [key]
    if isinstance(owner, Unknown):
        reading.doubt_data(owner, key, value)
        return
    if cause := reading.condition or reading.contents(needed).unknown:
        reading.doubt_data(cause, key, value)
        return
    if isinstance(owner, np.ndarray):
        _require_plain_index(reading, owner, key)
        shape(reading, value)
        reading.make_room(0 if isinstance(key, int) and owner.ndim == 1 else owner.size)
    elif isinstance(key, slice):
        reading.make_room(len(owner))
    owner[key] = value
    checked(owner)


def _reads(method: Callable[..., Any], reading: Reading, owner: Any, /, *given: Any) -> Any:
    reading.known(owner, given)
    pay_for_comparing(reading, owner, given)
    return method(owner, *given)


def _copies(method: Callable[..., Any], reading: Reading, owner: Any, /) -> Any:
    reading.spend(len(owner))
    return method(owner)


def _changes(method: Callable[..., Any], reading: Reading, owner: Any, /, *given: Any) -> Any:
    cause = reading.condition
    if method is not list.append:  # which needs to know nothing of the list or the item
        cause = cause or reading.contents(owner, given).unknown
    if cause:
        reading.doubt_data(cause, given)
        return reading.blur(cause, owner)
    if method is list.remove:
        pay_for_comparing(reading, owner, given)
    result = method(owner, *given)
    checked(owner)
    return result


def _get(reading: Reading, owner: dict[Any, Any], key: Any, default: Any = None) -> Any:
    reading.known(key)
    return owner.get(key, default)


def key_function(reading: Reading, key: Any) -> Callable[[Any], Any]:
    """The `key` of `sorted`, `min` or `max`, as a function whose results can be compared."""

    def compared(item: Any) -> Any:
        value = item if key is None else key(item)
        if isinstance(value, list | tuple | np.ndarray):
            reading.spend(reading.known(value).size ** 2 // 100)
        reading.known(value)
        return value

    return compared


def _sort(reading: Reading, owner: list[Any], key: Any = None, reverse: Any = False) -> None:
    try:
        reading.known(reverse)
        ordered = sorted(each(reading, owner), key=key_function(reading, key), reverse=reverse)
    except Undecided as undecided:
        reading.doubt_data(undecided.cause)
    else:
        set_item(reading, owner, slice(None), ordered)


CONTAINER_METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    list: {
        "append": partial(_changes, list.append),
        "extend": partial(_changes, list.extend),
        "insert": partial(_changes, list.insert),
        "pop": partial(_changes, list.pop),
        "remove": partial(_changes, list.remove),
        "reverse": partial(_changes, list.reverse),
        "sort": _sort,
        "copy": partial(_copies, list.copy),
        "index": partial(_reads, list.index),
        "count": partial(_reads, list.count),
    },
    tuple: {"index": partial(_reads, tuple.index), "count": partial(_reads, tuple.count)},
    dict: {
        "get": _get,
        "keys": partial(_copies, list),
        "values": partial(_copies, lambda owner: list(owner.values())),
        "items": partial(_copies, lambda owner: list(owner.items())),
        "copy": partial(_copies, dict.copy),
        "update": partial(_changes, dict.update),
        "setdefault": partial(_changes, dict.setdefault),
        "pop": partial(_changes, dict.pop),
    },
}


def formatted(reading: Reading, value: Any, spec: Any = "") -> str | Unknown:
    reading.look_at(value, spec)
    if isinstance(value, Unknown):
        return Unknown(value.origin)
    if not isinstance(value, (*NUMBERS, str)) or not isinstance(spec, str) or _WIDE.search(spec):
        return Unknown("a formatted value")
    return checked(format(value, spec))


def joined(reading: Reading, separator: str, source: Any) -> str | Unknown:
    parts = items_of(reading, source)
    found = reading.contents(parts)
    if found.unknown:
        return Unknown(found.unknown.origin)
    reading.make_room(found.size + len(separator) * len(parts))
    return separator.join(parts)


def _format(reading: Reading, template: str, /, *given: Any, **named: Any) -> str | Unknown:
    """`str.format` itself would look up any attribute that the template names."""
    reading.look_at(template, given, named)
    parts: list[Any] = []
    unnumbered = iter(given)
    for text, field, spec, conversion in string.Formatter().parse(template):
        parts.append(text)
        if field is None:
            continue
        if conversion or "{" in str(spec) or not re.fullmatch(r"\w*", field):
            return Unknown("a formatted value")
        if field:
            value = given[int(field)] if field.isdigit() else named[field]
        else:
            value = next(unnumbered)
        parts.append(formatted(reading, value, spec))
    return joined(reading, "", parts)


def _plain(method: Callable[..., Any], reading: Reading, text: str, /, *given: Any) -> Any:
    reading.spend(reading.known(given).size * len(text) // 1000)
    reading.make_room(len(text))
    return checked(method(text, *given))


def _padded(method: Callable[..., str], reading: Reading, text: str, /, *given: Any) -> str:
    reading.known(text, given)
    reading.make_room(given[0])
    return method(text, *given)


def _replace(reading: Reading, text: str, old: Any, new: Any) -> str:
    reading.known(text, old, new)
    reading.make_room(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


_PLAIN = "count find index split strip lstrip rstrip lower upper startswith endswith isdigit"
STRING_METHODS: dict[str, Callable[..., Any]] = {
    **{name: partial(_plain, getattr(str, name)) for name in _PLAIN.split()},
    **{
        name: partial(_padded, getattr(str, name)) for name in ("zfill", "rjust", "ljust", "center")
    },
    "replace": _replace,
    "join": joined,
    "format": _format,
}
