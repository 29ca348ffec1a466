"""The state of one reading: the work done, the circuits made, and what is in doubt."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ketsmith.replies.invalid import MAX_NESTING, InvalidCircuit, not_allowed
from ketsmith.replies.python.values import (
    MUTABLE,
    NUMBERS,
    Builtin,
    Live,
    Stream,
    Undecided,
    Unknown,
)

MAX_STEPS = 500_000  # a second or two
MAX_ITEMS = 2**16  # in one list, string or array: a matrix on 8 qubits
ITEMS_PER_STEP = 32  # what compiled code does in the time of one step


def require_size(items: float) -> None:
    if not items <= MAX_ITEMS:
        raise InvalidCircuit("too long", f"a value has more than {MAX_ITEMS} items")


@dataclass
class Contents:
    """What some values hold, however deep inside."""

    size: int = 0
    unknown: Unknown | None = None
    live: list[Any] = field(default_factory=list)
    mutable: bool = False
    numeric: bool = True


class Reading:
    def __init__(self, qubits: int, steps: int = 0) -> None:
        self.qubits = qubits
        self.steps = steps
        self.block = 0  # the code block being read
        self.circuits: list[Any] = []
        self.changes = 0  # to circuits
        self.conditions: list[Unknown] = []  # that decide whether the present code runs at all
        self.doubts: list[Unknown] = []  # each may have changed any list or array made before it
        self.forgotten: list[object] = []  # the places where a known value became unknown

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise InvalidCircuit("too long", "the program takes too many steps")

    def make_room(self, items: float) -> None:
        require_size(items)
        self.spend(int(max(items, 0)) // ITEMS_PER_STEP)

    def contents(self, *values: Any) -> Contents:
        """Also pays for working on the values, and refuses those that are nested too deeply."""
        found = Contents()
        self._search(values, found, 0)
        return found

    def _search(self, values: Any, found: Contents, depth: int) -> None:
        if depth > MAX_NESTING:
            raise InvalidCircuit("too long", "a value is nested too deeply")
        self.spend(1 + len(values) // 4)
        for value in values:
            found.size += 1
            if isinstance(value, NUMBERS) or value is None:
                continue
            found.mutable |= isinstance(value, (*MUTABLE, Stream))
            if isinstance(value, list | tuple):
                self._search(value, found, depth + 1)
                continue
            found.numeric &= isinstance(value, np.ndarray | range)
            if isinstance(value, np.ndarray | range | str):
                size = value.size if isinstance(value, np.ndarray) else len(value)
                found.size += size
                self.make_room(size)
            elif isinstance(value, dict | set):
                inside = value.items() if isinstance(value, dict) else value
                self._search(inside, found, depth + 1)
            elif isinstance(value, Stream):
                self._search(value.sources, found, depth + 1)
            elif isinstance(value, Builtin):
                self._search([value.owner], found, depth + 1)
            elif isinstance(value, Unknown):
                found.unknown = found.unknown or value
                if value.live:
                    found.live.append(value)
            elif isinstance(value, Live):
                found.live.append(value)

    def known(self, *values: Any) -> Contents:
        """As `contents`, for a computation that needs all of the values."""
        found = self.contents(*values)
        if found.unknown:
            raise Undecided(found.unknown)
        return found

    def look_at(self, *values: Any) -> bool:
        """Notes the circuits among the values as seen, and tells whether anything is live."""
        live = self.contents(*values).live
        for thing in live:
            if isinstance(thing, Live):
                thing.look_at()
        return bool(live)

    def blur(self, cause: Unknown, *values: Any) -> Unknown:
        """An unknown value that may be, or hold, any of these."""
        return Unknown(cause.origin, live=self.look_at(cause, *values))

    @contextmanager
    def perhaps(self, cause: Unknown) -> Iterator[None]:
        """Within it, code is followed that may or may not run."""
        self.conditions.append(Unknown(cause.origin))
        try:
            yield
        finally:
            self.conditions.pop()

    @property
    def condition(self) -> Unknown | None:
        return self.conditions[-1] if self.conditions else None

    def doubt_data(self, cause: Unknown, *stored: Any) -> None:
        """Some list or array may have changed, and `stored` may be in it now."""
        if self.contents(cause, *stored).live:
            raise cause.refusal()
        self.doubts.append(Unknown(cause.origin))
        self.forgotten.append("data")

    def since(self, doubts: int, value: Any) -> Any:
        """A value as it is now, given how many doubts there were when it was stored."""
        if len(self.doubts) > doubts and self.contents(value).mutable:
            return self.blur(self.doubts[-1], value)
        return value

    def change_circuit(self) -> None:
        if self.conditions:
            raise self.conditions[-1].refusal()
        self.changes += 1

    @contextmanager
    def ahead_of_time(self) -> Iterator[None]:
        """For code that Python would run later or never."""
        changes = self.changes
        yield
        if self.changes != changes:
            raise not_allowed("a circuit is changed inside a generator")
