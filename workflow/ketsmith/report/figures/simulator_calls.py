"""Fidelity against simulator calls."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import Z95
from ketsmith.report.comparing import SIMULATOR, UNSEEN, by_group, method_of
from ketsmith.report.method_styles import style_of
from ketsmith.report.plotting import Drawn, new_figure, shared_legend
from ketsmith.report.results import Result, some, unseen

TITLE = "Fidelity against simulator calls"
CAPTION = "Best fidelity as more samples are drawn, by the states that had to be simulated."
COLUMNS = 3


def draw_curve(
    axes: Axes, scores: pd.DataFrame, fidelity: pd.Series, calls: pd.Series, **style: Any
) -> None:
    draws = [scores["target_id"], scores["repeat"]]
    running = pd.DataFrame(
        {"best": fidelity.groupby(draws).cummax(), "calls": calls.groupby(draws).cumsum()}
    )
    by_count = running.groupby([scores["sample"], scores["target_id"]]).mean().groupby("sample")
    mean, margin = by_count.mean(), Z95 * by_count["best"].sem()
    axes.plot(mean["calls"], mean["best"], lw=1, markevery=[-1], **style)
    axes.fill_between(
        mean["calls"],
        mean["best"] - margin,
        mean["best"] + margin,
        color=style["color"],
        alpha=0.15,
        lw=0,
    )


def draw(results: list[Result]) -> Drawn:
    groups = by_group(some([r for r in unseen(results) if r.target_set == "validation"]))
    rows = -(-len(groups) // COLUMNS)
    figure = new_figure(2.4 * rows + 0.8)
    for index, ((_, qubits), group) in enumerate(groups.items(), start=1):
        axes = figure.add_subplot(rows, min(COLUMNS, len(groups)), index)
        for result in group:
            scores, label, style = (
                result.scores,
                method_of(result, group, seeds=False),
                style_of(result, results),
            )
            calls = scores["simulator_calls"].clip(lower=1)
            draw_curve(axes, scores, scores["fidelity"], calls, label=label, **style)
            if scores["prefix_fidelity"].notna().all():
                calls = scores["simulator_calls"] + scores["gates"].fillna(0) + 1
                draw_curve(
                    axes,
                    scores,
                    scores["prefix_fidelity"],
                    calls,
                    label=f"{label}, best prefix",
                    ls="--",
                    **style,
                )
        axes.set(
            title=f"{qubits} qubits",
            xscale="log",
            xlabel="Simulator calls for a target",
            ylim=(0, 1.03),
        )
        axes.set_ylabel("Best fidelity" if index % COLUMNS == 1 else "")
    shared_legend(figure)
    return figure, [
        f"Validation targets, with 95% intervals. {SIMULATOR} Choosing the best of its samples "
        "still takes one call for each. The product and nearest states are found by classical "
        "work that is not counted.",
        UNSEEN,
    ]
