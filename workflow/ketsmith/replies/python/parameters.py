"""Qiskit's `Parameter`: an angle whose value is given later."""

from dataclasses import dataclass
from typing import Any

from ketsmith.replies.invalid import MAX_NESTING, InvalidCircuit, not_allowed

Key = tuple[str, int]  # a name, and the place in its vector: Qiskit binds in this order


@dataclass(frozen=True)
class Linear:
    """A constant plus multiples of parameters."""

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
