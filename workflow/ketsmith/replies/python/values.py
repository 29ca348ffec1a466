"""What a program's names can hold, besides plain numbers, strings, containers and arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ketsmith.replies.invalid import MAX_NESTING, InvalidCircuit, not_allowed

NUMBERS = (int, float, complex, np.number, np.bool_)
MUTABLE = (list, dict, set, np.ndarray)
Key = tuple[str, int]  # a name, and the place in its vector: Qiskit binds in this order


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


@dataclass(frozen=True)
class Linear:
    """An angle whose value is given later: a constant plus multiples of Qiskit's `Parameter`s."""

    terms: tuple[tuple[Key, float], ...]
    constant: float = 0.0

    __array_ufunc__ = None  # so that a NumPy number leaves the arithmetic to this class

    @staticmethod
    def parameter(key: Key) -> "Linear":
        return Linear(((key, 1.0),))

    def __add__(self, other: Any) -> "Linear":
        if not isinstance(other, Linear):
            return Linear(self.terms, self.constant + float(other))
        if len(self.terms) + len(other.terms) > MAX_NESTING:
            raise InvalidCircuit("too long", f"an angle has more than {MAX_NESTING} terms")
        return Linear(self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, other: Any) -> "Linear":
        if isinstance(other, Linear):
            raise not_allowed("a product of parameters")
        terms = tuple((key, weight * float(other)) for key, weight in self.terms)
        return Linear(terms, self.constant * float(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: Any) -> "Linear":
        return self + -other

    def __rsub__(self, other: Any) -> "Linear":
        return -self + other

    def __truediv__(self, other: Any) -> "Linear":
        return self * (1 / other)

    def bind(self, values: dict[Key, float]) -> "Linear | float":
        left = tuple((key, weight) for key, weight in self.terms if key not in values)
        total = self.constant + sum(w * values[key] for key, w in self.terms if key in values)
        return Linear(left, total) if left else total


def require_known(value: Any) -> None:
    """For a value on which the circuit depends."""
    if isinstance(value, Unknown):
        raise value.refusal()
