"""Fidelity against simulator calls."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import along_curve
from ketsmith.report.comparing import SIMULATOR, UNSEEN, by_group, method_of
from ketsmith.report.curves import INTERVALS
from ketsmith.report.method_styles import style_of
from ketsmith.report.plotting import Drawn, new_figure, shared_legend
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "Fidelity against simulator calls"
CAPTION = "Best fidelity as more samples are drawn, by the states that had to be simulated."
COLUMNS = 3
DRAWS = ["target_id", "repeat"]


def draw_curve(
    axes: Axes, result: Result, fidelity: pd.Series, calls: pd.Series, **style: Any
) -> None:
    """Both series are indexed by target, repeat and sample."""
    best = fidelity.groupby(DRAWS).cummax().unstack("sample")
    spent = calls.groupby(DRAWS).cumsum().groupby("sample").mean()
    mean, low, high = np.array([along_curve(result.by_seed(best[count])) for count in best]).T
    axes.plot(spent, mean, lw=1, markevery=[-1], **style)
    axes.fill_between(spent, low, high, color=style["color"], alpha=0.15, lw=0)


def draw(results: list[Result]) -> Drawn:
    groups = list(by_group(results := some(unseen(pooled(results)))))
    rows = -(-len(groups) // COLUMNS)
    figure = new_figure(2.4 * rows + 0.8)
    for index, (_, qubits, group) in enumerate(groups, start=1):
        axes = figure.add_subplot(rows, min(COLUMNS, len(groups)), index)
        for result in group:
            scores = result.scores.set_index([*DRAWS, "sample"]).sort_index()
            label, style = method_of(result, results), style_of(result, results)
            calls = scores["simulator_calls"].clip(lower=1)
            draw_curve(axes, result, scores["fidelity"], calls, label=label, **style)
            if scores["prefix_fidelity"].notna().all():
                calls = scores["simulator_calls"] + scores["gates"].fillna(0) + 1
                style = style | {"label": f"{label}, best prefix", "ls": "--"}
                draw_curve(axes, result, scores["prefix_fidelity"], calls, **style)
        axes.set(
            title=f"{qubits} qubits",
            xscale="log",
            xlabel="Simulator calls for a target",
            ylim=(0, 1.03),
        )
        axes.set_ylabel("Best fidelity" if index % COLUMNS == 1 else "")
    shared_legend(figure)
    return figure, [
        f"Validation targets. {SIMULATOR} Choosing the best of its samples "
        "still takes one call for each. The product and nearest states are found by classical "
        "work that is not counted.",
        INTERVALS,
        UNSEEN,
    ]
