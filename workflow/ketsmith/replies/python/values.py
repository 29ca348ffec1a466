"""What a program's names can hold, besides plain numbers, strings, containers and arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ketsmith.replies.invalid import InvalidCircuit, not_allowed

NUMBERS = (int, float, complex, np.number, np.bool_)
MUTABLE = (list, dict, set, np.ndarray)


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that is not computed, such as a simulator's result. No gate may depend on it."""

    origin: str  # where it comes from, as a rule a dotted name
    name: str = ""  # the name that it was last reached by
    imported: bool = False  # it is a module, or something in one
    live: bool = False  # a circuit might be changed through it

    def refusal(self) -> InvalidCircuit:
        return not_allowed(f"the circuit may depend on {self.origin}, which is not computed")


class Live:
    """A circuit, or something else through which one can be changed."""

    def look_at(self) -> None:
        """The program prints, draws or simulates it."""


@dataclass(frozen=True, eq=False)
class Builtin:
    """A function or method of the reader's own. It is called with the `Reading` first."""

    name: str
    call: Callable[..., Any]
    owner: Any = None  # of a method


@dataclass(frozen=True, eq=False)
class Stream:
    """An iterator, such as `zip` returns, with the values that it draws on."""

    items: Iterator[Any]
    sources: tuple[Any, ...]


class Undecided(Exception):
    """An unknown value turned up in the middle of a computation, so its result is unknown too."""

    def __init__(self, cause: Unknown) -> None:
        self.cause = cause
