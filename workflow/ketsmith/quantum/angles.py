"""Angles as text: exact multiples of pi where possible, else one significant figure."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

_MULTIPLE_OF_PI = re.compile(r"(-?)(?:(\d{1,6})\*?)?pi(?:/([1-9]\d{0,5}))?")
_EXACT_WITHIN = 1e-9


def multiple_of_pi(text: str) -> Fraction | None:
    """3/4 for '3*pi/4', and None for text of any other form."""
    match = _MULTIPLE_OF_PI.fullmatch(text)
    if not match:
        return None
    sign, numerator, denominator = match.groups()
    return Fraction(int(sign + (numerator or "1")), int(denominator or 1))


def pi_text(multiple: Fraction) -> str:
    if multiple == 0:
        return "0"
    factor = {1: "", -1: "-"}.get(multiple.numerator, f"{multiple.numerator}*")
    return f"{factor}pi" + (f"/{multiple.denominator}" if multiple.denominator > 1 else "")


@lru_cache(maxsize=4096)
def radians(text: str) -> float:
    multiple = multiple_of_pi(text)
    return float(text) if multiple is None else math.pi * multiple.numerator / multiple.denominator


def common_divisor(angles: Iterable[str]) -> Fraction:
    """The largest multiple of pi that divides all the angles."""
    multiples = [multiple for angle in angles if (multiple := multiple_of_pi(angle))]
    if not multiples:
        return Fraction(1, 4)
    return Fraction(
        math.gcd(*(m.numerator for m in multiples)), math.lcm(*(m.denominator for m in multiples))
    )


def angle_text(angle: float, divisor: Fraction) -> str:
    step = math.pi * divisor.numerator / divisor.denominator
    steps = round(angle / step)
    if abs(angle - steps * step) < _EXACT_WITHIN:
        return pi_text(steps * divisor)
    return f"{float(f'{angle:.1g}'):.10f}".rstrip("0").rstrip(".")
