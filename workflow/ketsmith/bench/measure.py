"""A benchmark's row, and its clock."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Row = dict[str, Any]


def timed(work: Callable[[], T], clock: Callable[[], float] = time.process_time) -> tuple[float, T]:
    """By default in CPU seconds, which other programs on the machine disturb least."""
    started = clock()
    result = work()
    return clock() - started, result


def row(case: str, baseline: str, baseline_seconds: float, seconds: float, **more: Any) -> Row:
    times = {"baseline_seconds": baseline_seconds, "seconds": seconds}
    return {
        "case": case,
        "baseline": baseline,
        **times,
        "speedup": baseline_seconds / seconds,
        **more,
    }
