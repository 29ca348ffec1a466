"""A benchmark's row, and its clock."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Row = dict[str, Any]


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def row(case: str, baseline: str, baseline_seconds: float, seconds: float, **more: Any) -> Row:
    times = {"baseline_seconds": baseline_seconds, "seconds": seconds}
    return {
        "case": case,
        "baseline": baseline,
        **times,
        "speedup": baseline_seconds / seconds,
        **more,
    }
