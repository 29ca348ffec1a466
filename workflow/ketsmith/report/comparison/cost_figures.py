"""Fidelity against each cost: CNOTs, seconds and simulator calls.

Each figure has a panel for the best circuit above one for the average of one sample, for each set
of targets.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ketsmith.evaluation.statistics import along_curve
from ketsmith.report.comparing import (
    UNSEEN,
    by_group,
    curves_of,
    flag_notes,
    in_order,
    simulator_note,
)
from ketsmith.report.method_styles import looks_of
from ketsmith.report.pairing import CNOTS_OF
from ketsmith.report.plotting import (
    GREY,
    INTERVALS,
    Drawn,
    new_figure,
    plot_intervals,
    shared_legend,
)
from ketsmith.report.prose import counted, listed, set_name, spoken
from ketsmith.report.results import FIDELITIES, Result, grouped, pooled, some, unseen

COLUMNS = 3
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
        for row, (metric, heading) in enumerate(FIDELITIES.items(), start=2 * block):
            axes = figure.add_subplot(2 * blocks, columns, row * columns + column + 1)
            axes.set_yscale("function", functions=(_stretch, lambda y: CEILING - np.exp(-y)))
            axes.set_yticks(TICKS, [f"{tick:g}" for tick in TICKS])
            axes.set(ylim=(-0.1, 1.0012), ylabel="" if column else heading)
            title = f"{set_name(group[0])} targets, {counted([group[0].qubits], 'qubit')}"
            axes.set_title("" if row % 2 else title, size=8)
            axes.grid(color="#F0F0F0", lw=0.5)
            axes.set_axisbelow(True)
            panels.append(Panel(axes, metric, group, looks))
    return figure, panels


def plot_costs(panel: Panel, costs: dict[str, float]) -> None:
    """A point for each result, at its cost by key. A line joins runs that differ in their price."""
    for result in panel.results:
        interval, look = result.interval(panel.metric), panel.looks[result.key]
        plot_intervals(panel.axes, [costs[result.key]], [interval], ls="", ms=5, lw=0.8, **look)
    curves = grouped(panel.results, lambda result: result.but_for("cnot_price", "seed"))
    for curve in (curve for curve in curves.values() if len(curve) > 1):
        points = [(costs[result.key], result.draws[panel.metric].mean()) for result in curve]
        panel.axes.plot(*np.transpose(points), lw=0.8, color=panel.looks[curve[0].key]["color"])


def cost_notes(results: list[Result]) -> list[str]:
    return [f"{STRETCHED} {INTERVALS}", UNSEEN, *flag_notes(results)]


COST_IN_CNOTS_TITLE = "Fidelity against CNOTs"
COST_IN_CNOTS_CAPTION = (
    "Above, each generator's best circuit for a target; below, the average of one sample. Up and "
    "to the left is better. A line joins runs that differ only in their price on CNOTs, or in "
    "how many they may have."
)
CNOTS_AXIS = {"max_fidelity": "CNOTs of the best circuit", "avg_fidelity": "CNOTs of one sample"}
COUNTED = (
    "CNOTs are means over valid circuits. The best circuit is that of the highest fidelity, "
    "whatever the price."
)
CNOTS_TICKS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def plot_frontiers(panel: Panel, curves: list[tuple[str, list[Result]]]) -> list[Result]:
    """Those on the panel's targets, which it returns."""
    drawn = []
    for name, curve in curves:
        if curve[0].targets_key == panel.results[0].targets_key:
            points = [r.draws[[CNOTS_OF[panel.metric], panel.metric]].mean() for r in curve]
            colour, label = curve[0].look.colour or GREY, f"{name}, by its CNOTs"
            panel.axes.plot(*np.transpose(points), ".-", color=colour, lw=0.8, ms=3, label=label)
            drawn += curve
    return drawn


def draw_cost_in_cnots(results: list[Result], frontiers: list[Result]) -> Drawn:
    """`frontiers` are runs that differ in the CNOTs that they may have."""
    curves, swept = curves_of(frontiers, "cnots") if frontiers else [], dict[str, Result]()
    results = some([r for r in unseen(pooled(results)) if r.draws["best_cx"].notna().any()])
    figure, panels = cost_figure(results)
    for panel in panels:
        along = plot_frontiers(panel, curves)
        swept |= {result.key: result for result in along}
        costs = {r.key: r.draws[CNOTS_OF[panel.metric]].mean() for r in panel.results + along}
        plot_costs(panel, costs)
        panel.axes.set_xscale("symlog", linthresh=3)
        panel.axes.set_xticks(CNOTS_TICKS, map(str, CNOTS_TICKS))
        panel.axes.minorticks_off()
        panel.axes.set(xlabel=CNOTS_AXIS[panel.metric], xlim=(-0.25, 1.2 * max(1, *costs.values())))
    shared_legend(figure)
    return figure, [COUNTED, *cost_notes(results)], [*results, *swept.values()]


COST_IN_SECONDS_TITLE = "Fidelity against seconds"
COST_IN_SECONDS_CAPTION = (
    "Above, the best circuit against the time for all of a target's samples; below, the average "
    "against the time for one. Up and to the left is better."
)
SECONDS_AXIS = {"max_fidelity": "Seconds for all samples", "avg_fidelity": "Seconds for one sample"}
TIMES = (
    "Times are by the clock of the job that drew the samples, so they vary with the machine and "
    "its load. Samples that are drawn together share their time equally, and a run that drew "
    "more than are shown is quicker for each. Training is not counted, "
    "and nor is scoring the samples to find the best."
)


def draw_cost_in_seconds(results: list[Result]) -> Drawn:
    results = some([r for r in unseen(pooled(results)) if r.draws["seconds"].mean() > 0])
    figure, panels = cost_figure(results)
    for panel in panels:
        each = panel.metric == "avg_fidelity"
        costs = {
            r.key: r.draws["seconds"].mean() / (r.samples if each else 1) for r in panel.results
        }
        plot_costs(panel, costs)
        panel.axes.set(xscale="log", xlabel=SECONDS_AXIS[panel.metric])
        panel.axes.set_xlim(min(costs.values()) / 4, max(costs.values()) * 4)
        panel.axes.minorticks_off()
    shared_legend(figure)
    return figure, [TIMES, *cost_notes(results)], results


SIMULATOR_CALLS_TITLE = "Fidelity against simulator calls"
SIMULATOR_CALLS_CAPTION = (
    "Above, the best fidelity as more samples are drawn, against the calls so far; below, the "
    "average against the calls for one sample. Up and to the left is better."
)
DRAWS, POINTS = ["target_id", "repeat"], 8
RULE = (
    "A call is one candidate state whose overlap with the target is computed, by simulation or "
    "from a table. Above, every sample costs at least the one call that it takes to find the best."
)
PREFIX = "A dashed line lends a simulator to a model, to cut each sample where it comes closest."


def plot_curve(
    axes: Axes, result: Result, fidelity: pd.Series, calls: pd.Series, **style: Any
) -> None:
    """Both series are indexed by target, repeat and sample."""
    last = np.unique(np.geomspace(1, result.samples, POINTS).round().astype(int)) - 1
    best = result.by_seed(fidelity.groupby(DRAWS).cummax().unstack("sample")[last])
    spent = calls.groupby(DRAWS).cumsum().groupby("sample").mean()[last]
    mean, low, high = np.array([along_curve(best[sample]) for sample in last]).T
    axes.plot(spent, mean, lw=1, ms=5, markevery=[-1], **style)
    axes.fill_between(spent, low, high, color=style["color"], alpha=0.15, lw=0)


def plot_best(panel: Panel) -> None:
    for result in panel.results:
        scores = result.scores.set_index([*DRAWS, "sample"]).sort_index()
        calls, look = scores["simulator_calls"], panel.looks[result.key]
        plot_curve(panel.axes, result, scores["fidelity"], calls.clip(lower=1), **look)
        if scores["prefix_fidelity"].notna().all():
            calls = calls + scores["gates"].fillna(0) + 1
            dashed = {"color": look["color"], "ls": "--"}
            plot_curve(panel.axes, result, scores["prefix_fidelity"], calls, **dashed)
    panel.axes.set(xscale="log", xlabel="Calls for all samples")


def draw_simulator_calls(results: list[Result]) -> Drawn:
    results = unseen(pooled(results))
    uncounted = {r.key: spoken(r) for r in results if r.draws["simulator_calls"].isna().any()}
    results = some([result for result in results if result.key not in uncounted])
    figure, panels = cost_figure(results)
    for panel in panels:
        if panel.metric == "max_fidelity":
            plot_best(panel)
        else:
            costs = {r.key: r.draws["simulator_calls"].mean() / r.samples for r in panel.results}
            plot_costs(panel, costs)
            panel.axes.set_xscale("symlog", linthresh=10)
            panel.axes.set(xlabel="Calls for one sample", xlim=(-4, 3 * max(10, *costs.values())))
        panel.axes.minorticks_off()
    shared_legend(figure)
    prefixes = any(result.draws["max_prefix_fidelity"].notna().all() for result in results)
    notes = [" ".join([RULE, *simulator_note(results)]), *[PREFIX] * prefixes, *cost_notes(results)]
    if uncounted:
        notes.append(f"The calls of {listed(dict.fromkeys(uncounted.values()))} are not counted.")
    return figure, notes, results
