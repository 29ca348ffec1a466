"""From checks to a verdict."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.results import Result

REPRODUCED, CONTRADICTED = "reproduced", "contradicted"
INCONCLUSIVE, NOT_RUN = "inconclusive", "not run"


class Check(NamedTuple):
    """One measurement that bears on a claim."""

    part: Hashable  # which part of the claim, such as its qubits and language
    holds: bool | None  # None if the measurement does not settle it
    subject: str  # what was measured
    text: str
    results: Sequence[Result] = ()


def above(interval: Interval, floor: float) -> bool | None:
    return True if interval.low > floor else False if interval.high < floor else None


def within(interval: Interval, centre: float, margin: float) -> bool | None:
    low, high = centre - margin, centre + margin
    if interval.low >= low and interval.high <= high:
        return True
    return False if interval.low > high or interval.high < low else None


def verdict_of(checks: Sequence[Check], parts: Collection[Hashable]) -> str:
    """One failed part contradicts a claim, but it takes all its `parts` to reproduce it."""
    if not checks:
        return NOT_RUN
    if any(check.holds is False for check in checks):
        return CONTRADICTED
    complete = {check.part for check in checks} >= set(parts)
    return REPRODUCED if complete and all(check.holds for check in checks) else INCONCLUSIVE


def evidence_of(checks: Sequence[Check]) -> str:
    texts = defaultdict(list)
    for check in checks:
        texts[check.subject].append(check.text)
    return " ".join(f"For {subject}: {'; '.join(each)}." for subject, each in texts.items())
