"""Numbers, lists and names as a sentence has them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import Interval
from ketsmith.report.variants import variant_of

SET_NAMES = {"validation": "validation", "haar": "Haar-random"}


def listed(items: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(counts: Iterable[int], noun: str, last: str = "and") -> str:
    """Such as "1 sample" or "2, 3 and 4 qubits"."""
    counts = list(counts)
    return f"{listed((f'{count:,}' for count in counts), last)} {noun}{'s' * (counts != [1])}"


def on_qubits(sizes: Sequence[tuple[int, int]], undecided: bool) -> str:
    """From pairs of qubits and targets. Few targets can hide a large difference, so an undecided
    verdict says how many there were, as in "on 2 and 3 qubits (5 targets each)"."""
    qubits, targets = zip(*sizes, strict=True)
    where = f"on {counted(qubits, 'qubit')}"
    if not undecided:
        return where
    if len(set(targets)) > 1:
        return f"{where} ({counted(targets, 'target')})"
    return f"{where} ({counted(targets[:1], 'target')}{' each' * (len(targets) > 1)})"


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


def size_of(difference: Interval, places: int = 3) -> str:
    """Without its sign, for a sentence that says the direction in words."""
    mean, low, high = difference
    return with_interval(Interval(-mean, -high, -low) if mean < 0 else difference, places)


def spoken(labels: Labels, method: str | None = None) -> str:
    """A method's commas would break a sentence, so "m, oracle recipe" is "m (oracle recipe)"."""
    head, _, rest = (method or labels.method).partition(", ")
    return variant_of(labels).article + head + (f" ({rest})" if rest else "")


def set_name(labels: Labels) -> str:
    return SET_NAMES.get(labels.target_set, labels.target_set)
