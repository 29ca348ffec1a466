"""What the figures of fidelity against a cost share. Each has a panel for the best circuit above
one for the average of one sample, for each set of validation targets."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ketsmith.report.comparing import UNSEEN, by_group
from ketsmith.report.curves import INTERVALS, plot_intervals
from ketsmith.report.flags import flag_notes
from ketsmith.report.method_names import in_order
from ketsmith.report.method_styles import looks_of
from ketsmith.report.plotting import new_figure
from ketsmith.report.prose import counted
from ketsmith.report.results import Result

COLUMNS = 3
HEADINGS = {"max_fidelity": "Best fidelity", "avg_fidelity": "Average fidelity"}
CEILING, TICKS = 1.004, (0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 1)
STRETCHED = "The scale of fidelity is stretched towards 1, where the good generators lie."


class Panel(NamedTuple):
    axes: Axes
    metric: str
    results: list[Result]
    looks: dict[str, dict[str, Any]]


def _stretch(fidelity: Any) -> Any:
    return -np.log(np.maximum(CEILING - np.asarray(fidelity), 1e-9))


def cost_figure(results: list[Result]) -> tuple[Figure, list[Panel]]:
    groups = [in_order(group) for _, _, group in by_group(results)]
    looks = looks_of(in_order(results))
    columns, blocks = min(COLUMNS, len(groups)), -(-len(groups) // COLUMNS)
    legend = 0.3 + 0.07 * len({look["label"] for look in looks.values()})
    figure, panels = new_figure(4.4 * blocks + legend), []
    for index, group in enumerate(groups):
        block, column = divmod(index, columns)
        for row, (metric, heading) in enumerate(HEADINGS.items(), start=2 * block):
            axes = figure.add_subplot(2 * blocks, columns, row * columns + column + 1)
            axes.set_yscale("function", functions=(_stretch, lambda y: CEILING - np.exp(-y)))
            axes.set_yticks(TICKS, [f"{tick:g}" for tick in TICKS])
            axes.set(ylim=(-0.1, 1.0012), ylabel="" if column else heading)
            axes.set_title("" if row % 2 else counted([group[0].qubits], "qubit"))
            axes.grid(color="#F0F0F0", lw=0.5)
            panels.append(Panel(axes, metric, group, looks))
    return figure, panels


def _price_curves(results: list[Result]) -> Iterator[list[Result]]:
    curves = defaultdict(list)
    for result in results:
        curves[result.but_for("cnot_price", "seed")].append(result)
    return (curve for curve in curves.values() if len(curve) > 1)


def plot_costs(panel: Panel, costs: dict[str, float]) -> None:
    """A point for each result, at its cost by key. A line joins runs that differ in their price."""
    for result in panel.results:
        interval, look = result.interval(panel.metric), panel.looks[result.key]
        plot_intervals(panel.axes, [costs[result.key]], [interval], ls="", ms=5, lw=0.8, **look)
    for curve in _price_curves(panel.results):
        points = [(costs[result.key], result.draws[panel.metric].mean()) for result in curve]
        panel.axes.plot(*np.transpose(points), lw=0.8, color=panel.looks[curve[0].key]["color"])


def cost_notes(results: list[Result]) -> list[str]:
    return [f"{STRETCHED} {INTERVALS}", UNSEEN, *flag_notes(results)]
