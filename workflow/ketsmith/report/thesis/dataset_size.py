"""Figure 3.4."""

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from ketsmith.report.plotting import (
    COLOURS,
    INTERVALS,
    MARKERS,
    Drawn,
    new_figure,
    plot_metric,
    shared_legend,
)
from ketsmith.report.prose import listed, spoken
from ketsmith.report.published import MODEL, published, published_value, worth_showing
from ketsmith.report.results import FIDELITIES, LANGUAGES, Result, pooled
from ketsmith.report.thesis.trends import has_equal_steps, records_of, size_curves

TITLE = "Fidelity against dataset size"
CAPTION = "Fidelity of models trained on nested datasets and scored on the same targets."
LINEAR_WITHIN = 5  # the thesis asks whether the curve is straight, over sizes within this ratio
TRAINING = {
    True: "Every size gets the same number of training steps for {}.",
    False: "A larger dataset also gets more training steps for {}.",
}


def draw_published(axes: Axes, metric: str) -> None:
    rows = published("table 3.5", language="python", setting="model", metric=metric)
    for row in rows.itertuples():
        records, colour = published_value("section 3.3", qubits=row.qubits), COLOURS[row.qubits - 3]
        label = f"published: {MODEL}, {row.qubits} qubits, Python"
        axes.errorbar(records, row.value, row.spread, fmt="o", mfc="w", color=colour, label=label)


def draw(results: list[Result]) -> Drawn:
    curves, beside = size_curves(pooled(results)), worth_showing(results)
    drawn = [result for curve in curves for result in curve]
    figure = new_figure(3.2)
    for axes, (metric, heading) in zip(figure.subplots(1, 2), FIDELITIES.items(), strict=True):
        for index, curve in enumerate(curves):
            first, sizes = curve[0], list(map(records_of, curve))
            colour = COLOURS[(first.qubits - 3) % len(COLOURS)]
            marker = MARKERS[(index + 1) % len(MARKERS)]
            label = f"{first.name}, {first.qubits} qubits, {LANGUAGES[first.language]}"
            plot_metric(axes, sizes, curve, metric, color=colour, marker=marker, label=label)
        if beside:
            draw_published(axes, metric)
        if not curves:
            axes.text(0.5, 0.1, "No size was run here.", transform=axes.transAxes, ha="center")
            axes.set(xlim=(0, 110_000), ylim=(0, 1))
        elif axes.dataLim.x1 > LINEAR_WITHIN * axes.dataLim.x0:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set(xlabel="Records in the dataset", ylabel=heading)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    shared_legend(figure, 2)
    notes = [INTERVALS] if curves else []
    for equal, sentence in TRAINING.items():
        names = {spoken(c[0]) for c in curves if len(c) > 1 and has_equal_steps(c) == equal}
        notes += [sentence.format(listed(sorted(names)))] if names else []
    if beside:
        notes.append("The thesis prints numbers only for its largest sizes.")
    return figure, notes, drawn
