"""Strings, which programs use for the bits of a basis state."""

import re
import string
from collections.abc import Callable
from functools import partial
from typing import Any

from ketsmith.replies.python.arithmetic import checked
from ketsmith.replies.python.containers import items_of
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import NUMBERS, Unknown

_WIDE = re.compile(r"\d{4}")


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
