"""Numbers, lists and names as a sentence has them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import Interval

SET_NAMES = {"validation": "validation", "haar": "Haar-random"}


def listed(items: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(counts: Iterable[int], noun: str, last: str = "and") -> str:
    """Such as "1 sample" or "2, 3 and 4 qubits"."""
    counts = list(counts)
    return f"{listed((f'{count:,}' for count in counts), last)} {noun}{'s' * (counts != [1])}"


def ranges(counts: Sequence[int]) -> list[str]:
    """From 19, 22, 23 and 24 to "19" and "22 to 24"."""
    starts = [count for count in counts if count - 1 not in counts]
    ends = [count for count in counts if count + 1 not in counts]
    return [f"{a} to {b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True)]


def amount(value: float, places: int = 3) -> str:
    """With more places if it would otherwise read as 0."""
    if math.isnan(value):
        return "unknown"
    if 1e-6 < abs(value) < 0.5 * 10**-places:
        return np.format_float_positional(value, precision=1, fractional=False)
    return f"{round(value, places) + 0:.{places}f}"


def with_interval(interval: Interval, places: int = 3) -> str:
    mean, low, high = (amount(value, places) for value in interval)
    return mean if math.isnan(interval.low) else f"{mean} [{low}, {high}]"


def spoken(labels: Labels, method: str | None = None) -> str:
    """A method's commas would break a sentence, so "m, oracle recipe" is "m (oracle recipe)"."""
    head, _, rest = (method or labels.method).partition(", ")
    return labels.look.article + head + (f" ({rest})" if rest else "")


def set_name(labels: Labels) -> str:
    return SET_NAMES.get(labels.target_set, labels.target_set)
