"""Fidelity along one swept setting."""

from ketsmith.report.comparing import UNSEEN, curves_of
from ketsmith.report.plotting import (
    COLOURS,
    INTERVALS,
    MARKERS,
    SINGLE_SEEDS,
    Drawn,
    panel_grid,
    plot_metric,
    shared_legend,
)
from ketsmith.report.prose import set_name
from ketsmith.report.results import FIDELITIES, Result

TITLE = "Fidelity against {setting}"
CAPTION = "Best and average fidelity for each value of {setting}."
NUDGE = 0.04  # between the curves, so that their intervals do not hide one another


def draw(results: list[Result], setting: str) -> Drawn:
    curves = curves_of(results, setting)
    drawn = [result for _, curve in curves for result in curve]
    values = list(dict.fromkeys(getattr(result, setting) for result in drawn))
    if not any(isinstance(value, str) for value in values):
        values.sort()
    names = list(dict.fromkeys(name for name, _ in curves))
    sets = list(dict.fromkeys(curve[0].targets_key for _, curve in curves))
    several = any(result.samples > 1 for result in drawn)
    metrics = FIDELITIES if several else {"avg_fidelity": "Fidelity"}
    count = len(sets) * len(metrics)
    figure, panels = panel_grid(count, min(2, count), row_height=2.3, margin=0.7)
    for name, curve in curves:
        first, index = curve[0], names.index(name)
        style = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        title = f"{set_name(first)} targets, {first.qubits} qubits"
        shift = NUDGE * (index - (len(names) - 1) / 2)
        places = [values.index(getattr(result, setting)) + shift for result in curve]
        row = panels[sets.index(first.targets_key) * len(metrics) :]
        for axes, metric in zip(row, metrics, strict=False):
            plot_metric(axes, places, curve, metric, label=name, lw=0.9, **style)
            axes.set_xticks(range(len(values)), map(str, values))
            axes.set_xlim(-0.5, len(values) - 0.5)
            axes.set(title=title, xlabel=setting, ylabel=metrics[metric])
    for axes in figure.axes:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -0.01), min(high, 1.01))
    shared_legend(figure, 2)
    seeds = [SINGLE_SEEDS] if any(result.seeds for result in drawn) else []
    return figure, [INTERVALS, *seeds, UNSEEN], drawn
