"""Arithmetic on amplitudes and kets, such as `(|01> - i|10>)/sqrt(2)`. It is never run as code."""

import cmath
import re
from collections.abc import Callable

from ketsmith.errors import KetsmithError

MAX_NESTING = 50
Kets = dict[str, complex]
Value = complex | Kets

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf"\s*({NUMBER}|\|[^|>]*>|sqrt|exp|cos|sin|pi|nan|inf(?:inity)?|\*\*|\S)")
_CONSTANTS = {"i": 1j, "j": 1j, "pi": cmath.pi, "e": cmath.e}
_CONSTANTS |= {"nan": cmath.nan, "inf": cmath.inf, "infinity": cmath.inf}
_FUNCTIONS: dict[str, Callable[[complex], complex]] = {
    name: getattr(cmath, name) for name in ("sqrt", "exp", "cos", "sin")
}
_ONE_QUBIT = {"0": {"0": 1}, "1": {"1": 1}}
_ONE_QUBIT_PLUS_MINUS = {
    "+": {"0": 0.5**0.5, "1": 0.5**0.5},
    "-": {"0": 0.5**0.5, "1": -(0.5**0.5)},
}
MAX_KET_QUBITS = 16


def _times(left: Value, right: Value) -> Value:
    if isinstance(left, dict) and isinstance(right, dict):
        if max(map(len, left)) + max(map(len, right)) > MAX_KET_QUBITS:
            raise KetsmithError(f"a ket has more than {MAX_KET_QUBITS} qubits, which is too many")
        return {a + b: x * y for a, x in left.items() for b, y in right.items()}
    if isinstance(left, dict):
        return _times(right, left)
    return (
        {bits: left * x for bits, x in right.items()} if isinstance(right, dict) else left * right
    )


def _scalar(value: Value) -> complex:
    if isinstance(value, dict):
        raise KetsmithError("a ket stands where only a number can")
    return value


def _ket(label: str) -> Value:
    label = re.sub(r"[\s,]", "", label)
    if not re.fullmatch(r"[01+-]+", label):
        raise KetsmithError(f"the ket |{label[:20]}> must hold only 0, 1, + and -")
    value: Value = 1
    for symbol in label:
        factor = (_ONE_QUBIT | _ONE_QUBIT_PLUS_MINUS)[symbol]
        value = _times(value, {bit: complex(x) for bit, x in factor.items()})
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [*_TOKEN.findall(text), ""][::-1]
        self.depth = 0

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def require_end(self, what: str) -> None:
        """In 1/2i or e^2pi, nothing says where the divisor or the exponent ends."""
        if self.tokens[-1] in _CONSTANTS or self.tokens[-1] in _FUNCTIONS:
            raise KetsmithError(
                f"{what} before '{self.tokens[-1]}' is ambiguous; add brackets or a *"
            )

    def sum(self) -> Value:
        total = self.product()
        while self.tokens[-1] in ("+", "-"):
            term = self.product()
            if isinstance(total, dict) and isinstance(term, dict):
                for bits, amplitude in term.items():
                    total[bits] = total.get(bits, 0) + amplitude
            else:
                total = _scalar(total) + _scalar(term)
        return total

    def product(self) -> Value:
        value = self.signed()
        while self.tokens[-1] not in ("", "+", "-", ")"):
            if self.take("/"):
                divisor = _scalar(self.signed())
                self.require_end("a divisor")
                value = _times(value, 1 / divisor)
            elif not self.take("*") and re.fullmatch(NUMBER, self.tokens[-1]):
                raise KetsmithError(f"an operator or a comma is missing before {self.tokens[-1]}")
            else:
                value = _times(value, self.signed())
        return value

    def signed(self) -> Value:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise KetsmithError(f"it is nested more than {MAX_NESTING} deep")
        if sign := self.take("+", "-"):
            value = self.signed()
            value = _times(-1, value) if sign == "-" else value
        else:
            value = self.atom()
            if self.take("^", "**"):
                bracketed = self.tokens[-1] == "("
                value = _scalar(value) ** _scalar(self.signed())
                if not bracketed:
                    self.require_end("an exponent")
        self.depth -= 1
        return value

    def atom(self) -> Value:
        if not self.tokens[-1]:
            raise KetsmithError("it ends too early")
        token = self.tokens.pop()
        if token == "(":
            value = self.sum()
            if not self.take(")"):
                raise KetsmithError("a bracket is not closed")
            return value
        if token in _FUNCTIONS:
            if token != "sqrt" and self.tokens[-1] != "(":
                raise KetsmithError(f"{token} without brackets is ambiguous; write {token}(...)")
            argument = _scalar(self.atom())
            return _FUNCTIONS[token](argument + 0j)  # adding 0j clears a -0j, so sqrt(-1) is +i
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if len(token) > 1 and token.startswith("|"):
            return _ket(token[1:-1])
        if re.fullmatch(NUMBER, token):
            return float(token)
        raise KetsmithError(f"'{token}' is not part of a number or a ket")


def evaluate(text: str) -> Value:
    parser = _Parser(text)
    try:
        value = parser.sum()
    except (ArithmeticError, ValueError):
        return cmath.nan  # a division by zero or an overflow, which callers report as not finite
    if parser.tokens[-1]:
        raise KetsmithError("a bracket is not opened")
    return value
