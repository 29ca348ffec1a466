"""Fidelity as a curve, with its interval."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import Z95
from ketsmith.report.results import Result

INTERVALS = "Measured points show 95% intervals over targets."


def plot_metric(
    axes: Axes, positions: Sequence[float], results: Sequence[Result], metric: str, **style: Any
) -> None:
    estimates = [result.estimate(metric) for result in results]
    errors = [Z95 * estimate.standard_error for estimate in estimates]
    axes.errorbar(positions, [estimate.mean for estimate in estimates], errors, **style)
