"""The functions of NumPy, `math` and `cmath` that are computed, each with a bound on its work."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.arithmetic import (
    checked,
    make_room_for_broadcast,
    make_room_for_product,
    shape,
)
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Builtin, Undecided, Unknown

_TYPES: dict[str, type] = {"complex": complex, "float": float, "int": int, "bool": bool}
_TYPES |= {"complex128": np.complex128, "complex64": np.complex64, "int64": np.int64}
_TYPES |= {"float64": np.float64, "float32": np.float32}
_OPTIONS = {"dtype", "axis", "decimals", "atol", "rtol", "abs_tol", "rel_tol", "ord", "deg"}
_OPTIONS |= {"endpoint", "keepdims", "full_matrices", "copy"}


def _same_size(reading: Reading, *given: Any) -> None:
    """The result is no larger than the arguments, which are paid for."""


def _broadcast(reading: Reading, *given: Any) -> None:
    make_room_for_broadcast(reading, *given)


def _filled(reading: Reading, sides: Any, *_: Any) -> None:
    reading.make_room(math.prod(max(float(side), 1) for side in np.ravel(sides)))


def _square(reading: Reading, side: Any) -> None:
    reading.make_room(float(side) ** 2)


def _diagonal(reading: Reading, values: Any) -> None:
    if len(sides := shape(reading, values)) == 1:
        _square(reading, sides[0])


def _all_pairs(reading: Reading, left: Any, right: Any) -> None:
    reading.make_room(math.prod(shape(reading, left) + shape(reading, right)))


def _counted(reading: Reading, *bounds: Any) -> None:
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    reading.make_room((float(stop) - float(start)) / float(step))


def _cubic(reading: Reading, matrix: Any, *others: Any) -> None:
    for sides in (shape(reading, value) for value in (matrix, *others)):
        if len(sides) > 2:
            raise not_allowed("linear algebra on a stack of matrices")
        _square(reading, side := max(sides, default=1))
        reading.spend(20 + side**3 // 100)


def _norm(reading: Reading, values: Any, *_: Any) -> None:
    if len(shape(reading, values)) > 1:
        _cubic(reading, values)


def _small(reading: Reading, *given: Any) -> None:
    if any(abs(value) > 1000 for value in given):
        raise OverflowError("an integer is too large")


@dataclass(frozen=True)
class _Numeric:
    """A library function that reads numbers and changes none of them."""

    function: Callable[..., Any]
    most_arguments: int  # a further one would be an array to write into, or a size
    make_room: Callable[..., None] = _same_size

    def __call__(self, reading: Reading, /, *given: Any, **named: Any) -> Any:
        if given and len(given) <= self.most_arguments + 1 and isinstance(given[-1], Builtin):
            given, named = given[:-1], {"dtype": given[-1], **named}
        if len(given) > self.most_arguments or not _OPTIONS.issuperset(named):
            cause = Unknown(f"this use of {self.function.__name__}")
            reading.doubt_data(cause, given, named)
            return cause
        dtype = named.pop("dtype", None)
        found = reading.known(given, list(named.values()))
        if not found.numeric:
            raise Undecided(Unknown(f"{self.function.__name__} of anything but numbers"))
        reading.make_room(found.size // 4)
        reading.spend(5)
        if any(np.ndim(value) for name, value in named.items() if name != "axis"):
            raise not_allowed("an option that is an array")
        if dtype is not None:
            name = dtype.name if isinstance(dtype, Builtin) else dtype
            if not isinstance(name, str) or name not in _TYPES:
                raise Undecided(Unknown("an array of this type"))
            named["dtype"] = _TYPES[name]
        self.make_room(reading, *given)
        result = self.function(*given, **named)
        return tuple(map(checked, result)) if isinstance(result, tuple) else checked(result)


def _from(module: Any, names: str, *limits: Any) -> dict[str, Callable[..., Any]]:
    return {name: _Numeric(getattr(module, name), *limits) for name in names.split()}


def _linspace(reading: Reading, start: Any, stop: Any, num: Any = 50, **named: Any) -> Any:
    reading.known(start, stop, num)
    reading.make_room(num)
    return _Numeric(np.linspace, 3)(reading, float(start), float(stop), num, **named)


def _binary_repr(reading: Reading, num: Any, width: Any = None) -> str:
    reading.known(num, width)
    reading.make_room(width or 0)
    return np.binary_repr(num, width)


_SHARED = "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan isnan isfinite"
_MATH = {
    **_from(math, f"{_SHARED} log2 atan2 hypot radians degrees floor ceil trunc fabs fmod", 2),
    **_from(math, "pow copysign isclose gcd isqrt fsum remainder", 2),
    **_from(math, "factorial comb", 2, _small),
}
_CMATH = _from(cmath, f"{_SHARED} phase polar rect isclose", 2)
_NUMPY: dict[str, Callable[..., Any]] = {
    **_from(np, f"{_SHARED} log2 arcsin arccos arctan radians degrees deg2rad rad2deg", 1),
    **_from(np, "abs absolute fabs sign square floor ceil rint conj conjugate real imag angle", 1),
    **_from(np, "array asarray copy ravel squeeze sort argsort nonzero flatnonzero", 1),
    **_from(np, "count_nonzero zeros_like ones_like trace diff unique size shape ndim", 1),
    **_from(np, "hstack vstack column_stack real_if_close isreal iscomplex unwrap", 1),
    **_from(np, "complex128 complex64 float64 float32 int64", 1),
    **_from(np, "sum prod mean max min amax amin argmax argmin all any cumsum cumprod", 2),
    **_from(np, "round around flip roll concatenate stack append vdot reshape transpose", 2),
    **_from(np, "arctan2 atan2 hypot power mod add subtract multiply divide", 2, _broadcast),
    **_from(np, "maximum minimum isclose allclose array_equal", 2, _broadcast),
    **_from(np, "clip where", 3, _broadcast),
    **_from(np, "dot matmul inner", 2, make_room_for_product),
    **_from(np, "kron outer", 2, _all_pairs),
    **_from(np, "zeros ones", 1, _filled),
    **_from(np, "full", 2, _filled),
    **_from(np, "eye identity", 1, _square),
    **_from(np, "diag", 1, _diagonal),
    **_from(np, "arange", 3, _counted),
    "linspace": _linspace,
    "binary_repr": _binary_repr,
}
_LINALG = {
    **_from(np.linalg, "norm", 2, _norm),
    **_from(np.linalg, "svd eig eigh eigvals eigvalsh det inv qr matrix_rank", 1, _cubic),
    **_from(np.linalg, "solve", 2, _cubic),
}
_CONSTANTS = {"pi": math.pi, "tau": math.tau, "e": math.e, "inf": math.inf}


def _module(functions: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    return {name: Builtin(name, function) for name, function in functions.items()}


NUMERIC_MODULES: dict[str, dict[str, Any]] = {
    "math": _module(_MATH) | _CONSTANTS,
    "cmath": _module(_CMATH) | _CONSTANTS,
    "numpy": _module(_NUMPY) | _CONSTANTS | {"newaxis": None},
    "numpy.linalg": _module(_LINALG),
    "scipy.linalg": _module({name: _LINALG[name] for name in ("norm", "det", "inv")}),
}


def _of_sides(function: Callable[..., Any]) -> Callable[..., Any]:
    """`a.reshape(2, 2)` is `np.reshape(a, (2, 2))`."""
    return lambda reading, array, *sides: function(
        reading, array, *([sides] if len(sides) > 1 else sides)
    )


_AS_METHODS = "sum prod mean max min argmax argmin all any cumsum round conj conjugate copy ravel"
ARRAY_METHODS: dict[str, Callable[..., Any]] = {
    **{name: _NUMPY[name] for name in f"{_AS_METHODS} dot clip nonzero argsort trace".split()},
    "reshape": _of_sides(_NUMPY["reshape"]),
    "transpose": _of_sides(_NUMPY["transpose"]),
    "astype": lambda reading, array, dtype: _NUMPY["array"](reading, array, dtype=dtype),
    "flatten": _Numeric(lambda array: np.ravel(array).copy(), 1),
    "tolist": _Numeric(lambda array: np.asarray(array).tolist(), 1),
    "item": _Numeric(lambda array: np.asarray(array).item(), 1),
    "bit_length": _Numeric(int.bit_length, 1),
    "bit_count": _Numeric(int.bit_count, 1),
    "is_integer": _Numeric(lambda number: float(number).is_integer(), 1),
}
ARRAY_FACTS: dict[str, Callable[[Any], Any]] = {
    "real": np.real,
    "imag": np.imag,
    "T": np.transpose,
    "shape": np.shape,
    "size": np.size,
    "ndim": np.ndim,
    "dtype": lambda _: Unknown("an array's type"),
}
