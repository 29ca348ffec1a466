"""Arithmetic on amplitudes and kets, such as `(|01> - i|10>)/sqrt(2)`. It is never run as code."""

import cmath
import re
from collections.abc import Callable
from functools import reduce

from ketsmith.errors import KetsmithError
from ketsmith.states.limits import require_few_terms

MAX_NESTING = 50
Kets = dict[str, complex]
Value = complex | Kets

NUMBER = r"(?:\d++\.?\d*+|\.\d+)(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf"\s*({NUMBER}|\|[^|>]*>|sqrt|exp|cos|sin|pi|nan|inf(?:inity)?|\*\*|\S)")
_CONSTANTS = {"i": 1j, "j": 1j, "pi": cmath.pi, "e": cmath.e}
_CONSTANTS |= {"nan": cmath.nan, "inf": cmath.inf, "infinity": cmath.inf}
_FUNCTIONS: dict[str, Callable[[complex], complex]] = {
    name: getattr(cmath, name) for name in ("sqrt", "exp", "cos", "sin")
}
_PLUS_MINUS: dict[str, Kets] = {
    "+": {"0": 0.5**0.5, "1": 0.5**0.5},
    "-": {"0": 0.5**0.5, "1": -(0.5**0.5)},
}


def _times(number: complex, value: Value) -> Value:
    if isinstance(value, dict):
        return {bits: number * x for bits, x in value.items()}
    return number * value


class _Product:
    """Kets are multiplied out last, so that too many terms are refused before they are made."""

    def __init__(self) -> None:
        self.number: complex = 1
        self.kets: list[Kets] = []
        self.terms, self.qubits = 1, 0

    def include(self, factor: Value) -> None:
        if not isinstance(factor, dict):
            self.number *= factor
            return
        self.terms *= len(factor)
        self.qubits += max(map(len, factor))
        require_few_terms(self.terms, self.qubits)
        self.kets.append(factor)

    def value(self) -> Value:
        if not self.kets:
            return self.number
        return _times(self.number, reduce(_tensor, self.kets))


def _tensor(left: Kets, right: Kets) -> Kets:
    return {a + b: x * y for a, x in left.items() for b, y in right.items()}


def _scalar(value: Value) -> complex:
    if isinstance(value, dict):
        raise KetsmithError("a ket stands where only a number can")
    return value


def _ket(label: str) -> Value:
    if label and not label.strip("01"):
        return {label: 1}
    label = re.sub(r"[\s,]", "", label)
    if not re.fullmatch(r"[01+-]+", label):
        raise KetsmithError(f"the ket |{label[:20]}> must hold only 0, 1, + and -")
    product = _Product()
    for symbols in re.findall("[01]+|.", label):
        product.include(_PLUS_MINUS.get(symbols, {symbols: 1}))
    return product.value()


class _Parser:
    def __init__(self, text: str) -> None:
        # One at a time, so that too many kets are refused before the rest are read.
        self.tokens = (match[1] for match in _TOKEN.finditer(text))
        self.coming, self.depth = next(self.tokens, ""), 0

    def pop(self) -> str:
        token, self.coming = self.coming, next(self.tokens, "")
        return token

    def take(self, *wanted: str) -> str | None:
        return self.pop() if self.coming in wanted else None

    def require_end(self, what: str) -> None:
        """In 1/2i or e^2pi, nothing says where the divisor or the exponent ends."""
        if self.coming in _CONSTANTS or self.coming in _FUNCTIONS:
            raise KetsmithError(f"{what} before '{self.coming}' is ambiguous; add brackets or a *")

    def sum(self) -> Value:
        total = self.product()
        while self.coming in ("+", "-"):
            term = self.product()
            if isinstance(total, dict) and isinstance(term, dict):
                for bits, amplitude in term.items():
                    total[bits] = total.get(bits, 0) + amplitude
                    require_few_terms(len(total), len(bits))
            else:
                total = _scalar(total) + _scalar(term)
        return total

    def product(self) -> Value:
        product = _Product()
        product.include(self.signed())
        while self.coming not in ("", "+", "-", ")"):
            if self.take("/"):
                divisor = _scalar(self.signed())
                self.require_end("a divisor")
                product.include(1 / divisor)
            elif not self.take("*") and re.fullmatch(NUMBER, self.coming):
                raise KetsmithError(f"an operator or a comma is missing before {self.coming}")
            else:
                product.include(self.signed())
        return product.value()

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
                bracketed = self.coming == "("
                value = _scalar(value) ** _scalar(self.signed())
                if not bracketed:
                    self.require_end("an exponent")
        self.depth -= 1
        return value

    def atom(self) -> Value:
        if not self.coming:
            raise KetsmithError("it ends too early")
        token = self.pop()
        if token == "(":
            value = self.sum()
            if not self.take(")"):
                raise KetsmithError("a bracket is not closed")
            return value
        if token in _FUNCTIONS:
            if token != "sqrt" and self.coming != "(":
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
    if parser.coming:
        raise KetsmithError("a bracket is not opened")
    return value
