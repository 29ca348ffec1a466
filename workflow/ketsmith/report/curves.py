"""Fidelity as a curve, with its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.results import Result

INTERVALS = (
    "Measured points show 95% intervals over targets, and over seeds where there are several."
)
SINGLE_SEEDS = "Faint marks are single seeds."


def plot_intervals(
    axes: Axes, positions: Sequence[float], intervals: Sequence[Interval], **style: Any
) -> None:
    mean, low, high = np.array(intervals).T
    errors = np.maximum([mean - low, high - mean], 0)  # rounding can make one negative
    axes.errorbar(positions, mean, errors, **style)


def plot_metric(
    axes: Axes, positions: Sequence[float], results: Sequence[Result], metric: str, **style: Any
) -> None:
    plot_intervals(axes, positions, [result.interval(metric) for result in results], **style)
    faint: dict[str, Any] = {key: style[key] for key in ("color", "marker")} | {
        "ls": "",
        "alpha": 0.3,
        "ms": 3,
    }
    for position, result in zip(positions, results, strict=True):
        if result.seeds:
            means = result.by_seed(metric).mean()
            axes.plot(np.full(len(means), position), means, zorder=1, **faint)
