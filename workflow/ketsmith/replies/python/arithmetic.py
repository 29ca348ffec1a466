"""Python's operators on plain values. A result's size is checked before it is computed."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.circuit import Register, Tape
from ketsmith.replies.python.circuit_methods import CIRCUIT_METHODS
from ketsmith.replies.python.reading import Reading, require_size
from ketsmith.replies.python.values import MUTABLE, NUMBERS, Linear, Stream, Unknown

INTEGER_BITS = 63
_BINARY: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    ast.Add: (operator.add, operator.iadd),
    ast.Sub: (operator.sub, operator.isub),
    ast.Mult: (operator.mul, operator.imul),
    ast.Div: (operator.truediv, operator.itruediv),
    ast.FloorDiv: (operator.floordiv, operator.ifloordiv),
    ast.Mod: (operator.mod, operator.imod),
    ast.Pow: (operator.pow, operator.ipow),
    ast.MatMult: (operator.matmul, operator.imatmul),
    ast.LShift: (operator.lshift, operator.ilshift),
    ast.RShift: (operator.rshift, operator.irshift),
    ast.BitAnd: (operator.and_, operator.iand),
    ast.BitOr: (operator.or_, operator.ior),
    ast.BitXor: (operator.xor, operator.ixor),
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def checked(value: Any) -> Any:
    """The value, if it is of ordinary size and, where it is an array, holds numbers."""
    if isinstance(value, int):
        if value.bit_length() > INTEGER_BITS:
            raise OverflowError("an integer is too large")
    elif isinstance(value, np.ndarray):
        require_size(math.prod(max(side, 1) for side in value.shape))
        if value.dtype.kind not in "biufc":
            raise not_allowed("an array of anything but numbers")
    elif isinstance(value, str | list | tuple | dict | set | range):
        require_size(len(value))
    return value


def shape(reading: Reading, value: Any) -> tuple[int, ...]:
    found = reading.contents(value)
    if not found.numeric:
        raise not_allowed("an array of anything but numbers")
    require_size(found.size // 2)  # the count includes the rows
    return np.shape(value)


def make_room_for_broadcast(reading: Reading, *values: Any) -> None:
    shapes = [shape(reading, value) for value in values]
    reading.make_room(math.prod(np.broadcast_shapes(*shapes)))


def make_room_for_product(reading: Reading, left: Any, right: Any) -> None:
    first, second = shape(reading, left), shape(reading, right)
    inner = max(first[-1], 1) if first and second else 1
    items = math.prod(max(side, 1) for side in first + second) // inner**2
    reading.make_room(items)
    reading.spend(items * inner // 500)


def _make_room(reading: Reading, kind: type, left: Any, right: Any) -> None:
    if kind is ast.MatMult:
        make_room_for_product(reading, left, right)
        return
    if kind is ast.Mult:
        for items, times in ((left, right), (right, left)):
            if isinstance(items, str | list | tuple) and isinstance(times, int | np.integer):
                reading.make_room(len(items) * int(times))
                return
    if isinstance(left, Linear) or isinstance(right, Linear):
        reading.spend(10)
    elif isinstance(left, np.ndarray | np.generic) or isinstance(right, np.ndarray | np.generic):
        make_room_for_broadcast(reading, left, right)


def _require_no_growth(kind: type, base: int) -> None:
    if kind is ast.LShift or (kind is ast.Pow and abs(base) > 1):
        raise OverflowError("an integer is too large")


def binary(
    reading: Reading, op: ast.operator, left: Any, right: Any, in_place: bool = False
) -> Any:
    kind = type(op)
    if isinstance(left, NUMBERS) and isinstance(right, NUMBERS):
        if isinstance(left, int) and isinstance(right, int) and right > INTEGER_BITS:
            _require_no_growth(kind, left)
        return checked(_BINARY[kind][0](left, right))
    if isinstance(left, Tape) and kind in (ast.BitAnd, ast.Add):  # + is from before Qiskit 1
        return CIRCUIT_METHODS["compose"](reading, left, right, inplace=in_place) or left
    found = reading.contents(left, right)
    if kind is ast.Mod and isinstance(left, str):
        return Unknown("a string formatted with %")
    unknown = next((side for side in (left, right) if isinstance(side, Unknown)), None)
    lists = isinstance(left, list | tuple) and isinstance(right, list | tuple | int)
    cause = unknown if lists else found.unknown
    if in_place and isinstance(left, (*MUTABLE, Unknown)) and (doubt := cause or reading.condition):
        reading.doubt_data(doubt, left, right)
        return Unknown(doubt.origin)
    if found.live and not lists:
        raise not_allowed("arithmetic with a circuit or a function")
    if cause:
        return Unknown(cause.origin)
    _make_room(reading, kind, left, right)
    return checked(_BINARY[kind][in_place](left, right))


def truth(value: Any) -> bool | Unknown:
    if isinstance(value, Tape):  # in Qiskit it is true if it has instructions, barriers included
        return Unknown("the circuit's length")
    return value if isinstance(value, Unknown) else bool(value)


def unary(reading: Reading, op: ast.unaryop, operand: Any) -> Any:
    if isinstance(op, ast.Not):
        operand = truth(operand)
    if isinstance(operand, Unknown):
        return Unknown(operand.origin)
    if isinstance(operand, np.ndarray):
        reading.make_room(operand.size)
    return _UNARY[type(op)](operand)


def pay_for_comparing(reading: Reading, left: Any, right: Any) -> None:
    """Arrays inside lists are broadcast against each other too."""
    reading.spend(reading.contents(left).size * reading.contents(right).size // 100)


def compare(reading: Reading, op: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(left, NUMBERS) and isinstance(right, NUMBERS) and type(op) in _COMPARISONS:
        return _COMPARISONS[type(op)](left, right)
    found = reading.contents(left, right)
    if found.unknown:
        return Unknown(found.unknown.origin)
    if isinstance(op, ast.Is | ast.IsNot):
        return (left is right) == isinstance(op, ast.Is)
    if found.live or isinstance(right, Stream):
        return Unknown("a comparison of circuits or iterators")
    if isinstance(right, Register):
        reading.spend(right.size)
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        if not found.numeric:
            return Unknown("a comparison of an array with something else")
        make_room_for_broadcast(reading, left, right)
    else:
        pay_for_comparing(reading, left, right)
    return _COMPARISONS[type(op)](left, right)
