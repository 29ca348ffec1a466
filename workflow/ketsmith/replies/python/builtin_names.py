"""Python's built-in functions, and those of `itertools` that programs loop with."""

import ast
import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ketsmith.replies.python.arithmetic import binary, checked, truth
from ketsmith.replies.python.circuit import Tape
from ketsmith.replies.python.containers import each, formatted, items_of, key_function, new_set
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Stream, Undecided, Unknown


def _scalar(function: Callable[..., Any], reading: Reading, /, *given: Any, **named: Any) -> Any:
    if reading.known(given, named).live:
        raise Undecided(Unknown("the circuit's length"))
    return checked(function(*given, **named))


def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is not None and abs(ndigits) > 400:  # an integer would be divided by 10 ** -ndigits
        raise OverflowError("too many digits")
    return round(number, ndigits)


def _length(reading: Reading, value: Any) -> int | Unknown:
    if isinstance(value, Unknown):
        return Unknown(value.origin)
    return Unknown("the circuit's length") if isinstance(value, Tape) else len(value)


def _print(reading: Reading, /, *given: Any, **named: Any) -> None:
    reading.look_at(given, named)


def _sum(reading: Reading, source: Any, start: Any = 0) -> Any:
    for item in each(reading, source):
        start = binary(reading, ast.Add(), start, item)
    return start


def _extreme(
    pick: Callable[..., Any], reading: Reading, /, *given: Any, key: Any = None, **named: Any
) -> Any:
    items = items_of(reading, given[0] if len(given) == 1 else given)
    return pick(items, key=key_function(reading, key), **named)


def _sorted(reading: Reading, source: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    reading.known(reverse)
    return sorted(items_of(reading, source), key=key_function(reading, key), reverse=reverse)


def _holds(value: Any) -> bool:
    if isinstance(holds := truth(value), Unknown):
        raise Undecided(holds)
    return holds


def _stream(reading: Reading, items: Iterable[Any], *sources: Any) -> Stream:
    for source in sources:
        if isinstance(source, Unknown):
            raise Undecided(source)
    reading.contents(sources)  # bounds the nesting of iterators
    return Stream(iter(items), sources)


def _zip(reading: Reading, *sources: Any, strict: Any = False) -> Stream:
    columns = [each(reading, source) for source in sources]
    return _stream(reading, zip(*columns, strict=_holds(strict)), *sources)


def _enumerate(reading: Reading, iterable: Any, start: Any = 0) -> Stream:
    reading.known(start)
    return _stream(reading, enumerate(each(reading, iterable), start), iterable)


def _ready(reading: Reading, items: Iterable[Any]) -> Stream:
    """An iterator whose items are computed at once."""
    found = []
    with reading.ahead_of_time():
        for item in items:
            reading.spend(1 + len(item) if isinstance(item, tuple) else 1)
            found.append(item)
    return _stream(reading, found, found)


def _next(reading: Reading, source: Stream, *default: Any) -> Any:
    if not isinstance(source, Stream | Unknown):
        raise TypeError("next needs an iterator")
    return next(each(reading, source), *default)


def _dictionary(reading: Reading, source: Any = (), /, **named: Any) -> dict[Any, Any]:
    pairs = list(source.items()) if isinstance(source, dict) else items_of(reading, source)
    pairs = [items_of(reading, pair) for pair in pairs]
    reading.known([key for key, _ in pairs])
    return dict(pairs, **named)


def _product(reading: Reading, *sources: Any, repeat: Any = 1) -> Stream:
    reading.known(repeat)
    reading.make_room(repeat * len(sources))
    return _ready(
        reading, itertools.product(*(items_of(reading, s) for s in sources), repeat=repeat)
    )


def _choices(choose: Callable[..., Any], reading: Reading, /, source: Any, r: Any = None) -> Stream:
    reading.known(r)
    reading.make_room(r or 0)
    return _ready(reading, choose(items_of(reading, source), r))


_SCALAR: list[Callable[..., Any]] = [abs, int, float, complex, bool, bin, range]
BUILTINS: dict[str, Callable[..., Any]] = {
    **{function.__name__: partial(_scalar, function) for function in _SCALAR},
    "round": partial(_scalar, _round),
    "pow": lambda reading, base, exp: binary(reading, ast.Pow(), base, exp),
    "divmod": lambda reading, *pair: tuple(
        binary(reading, op, *pair) for op in (ast.FloorDiv(), ast.Mod())
    ),
    "len": _length,
    "print": _print,
    "str": lambda reading, value="": formatted(reading, value),
    "format": formatted,
    "sum": _sum,
    "min": partial(_extreme, min),
    "max": partial(_extreme, max),
    "sorted": _sorted,
    "all": lambda reading, source: all(map(_holds, each(reading, source))),
    "any": lambda reading, source: any(map(_holds, each(reading, source))),
    "list": lambda reading, source=(): items_of(reading, source),
    "tuple": lambda reading, source=(): tuple(items_of(reading, source)),
    "set": new_set,
    "dict": _dictionary,
    "zip": _zip,
    "enumerate": _enumerate,
    "next": _next,
    "iter": lambda reading, source: _stream(reading, each(reading, source), source),
    "reversed": lambda reading, source: _ready(reading, items_of(reading, source)[::-1]),
    "map": lambda reading, key, source: _ready(reading, map(key, each(reading, source))),
    "filter": lambda reading, key, source: _ready(
        reading, (item for item in each(reading, source) if _holds(key(item) if key else item))
    ),
}
ITERTOOLS: dict[str, Callable[..., Any]] = {
    "product": _product,
    "combinations": partial(_choices, itertools.combinations),
    "permutations": partial(_choices, itertools.permutations),
}
