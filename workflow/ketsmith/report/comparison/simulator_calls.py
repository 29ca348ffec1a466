"""Fidelity against simulator calls."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import along_curve
from ketsmith.report.comparing import simulator_note
from ketsmith.report.comparison.cost_figures import Panel, cost_figure, cost_notes, plot_costs
from ketsmith.report.plotting import Drawn, shared_legend
from ketsmith.report.prose import listed, spoken
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "Fidelity against simulator calls"
CAPTION = (
    "Above, the best fidelity as more samples are drawn, against the calls so far; below, the "
    "average against the calls for one sample. Up and to the left is better."
)
DRAWS, POINTS = ["target_id", "repeat"], 8
RULE = (
    "A call is one candidate state whose overlap with the target is computed, by simulation or "
    "from a table. Above, every sample costs at least the one call that it takes to find the best."
)
PREFIX = "A dashed line lends a simulator to a model, to cut each sample where it comes closest."


def draw_curve(
    axes: Axes, result: Result, fidelity: pd.Series, calls: pd.Series, **style: Any
) -> None:
    """Both series are indexed by target, repeat and sample."""
    last = np.unique(np.geomspace(1, result.samples, POINTS).round().astype(int)) - 1
    best = result.by_seed(fidelity.groupby(DRAWS).cummax().unstack("sample")[last])
    spent = calls.groupby(DRAWS).cumsum().groupby("sample").mean()[last]
    mean, low, high = np.array([along_curve(best[sample]) for sample in last]).T
    axes.plot(spent, mean, lw=1, ms=5, markevery=[-1], **style)
    axes.fill_between(spent, low, high, color=style["color"], alpha=0.15, lw=0)


def draw_best(panel: Panel) -> None:
    for result in panel.results:
        scores, look = (
            result.scores.set_index([*DRAWS, "sample"]).sort_index(),
            panel.looks[result.key],
        )
        calls = scores["simulator_calls"]
        draw_curve(panel.axes, result, scores["fidelity"], calls.clip(lower=1), **look)
        if scores["prefix_fidelity"].notna().all():
            calls = calls + scores["gates"].fillna(0) + 1
            dashed = {"color": look["color"], "ls": "--"}
            draw_curve(panel.axes, result, scores["prefix_fidelity"], calls, **dashed)
    panel.axes.set(xscale="log", xlabel="Calls for all samples")


def draw(results: list[Result]) -> Drawn:
    results = unseen(pooled(results))
    uncounted = {r.key: spoken(r) for r in results if r.draws["simulator_calls"].isna().any()}
    results = some([result for result in results if result.key not in uncounted])
    figure, panels = cost_figure(results)
    for panel in panels:
        if panel.metric == "max_fidelity":
            draw_best(panel)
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
