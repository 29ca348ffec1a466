"""Figure 3.4."""

from collections import defaultdict

from matplotlib.ticker import EngFormatter

from ketsmith.report.curves import INTERVALS, plot_metric
from ketsmith.report.plotting import (
    COLOURS,
    MARKERS,
    Drawn,
    new_figure,
    shared_legend,
)
from ketsmith.report.published import (
    MODEL,
    published,
    published_value,
    worth_showing,
)
from ketsmith.report.results import LANGUAGES, Result, pooled

TITLE = "Fidelity against dataset size"
CAPTION = "Best fidelity of models trained on nested datasets and scored on the same targets."


def draw(results: list[Result]) -> Drawn:
    curves = defaultdict(list)
    for result in pooled(results):
        if isinstance(result.size, int):
            curves[
                result.qubits, result.name, result.language, result.but_for("size", "seed")
            ].append(result)
    figure = new_figure(3.0)
    axes = figure.subplots()
    for index, ((qubits, name, language, _), curve) in enumerate(curves.items()):
        curve.sort(key=lambda result: int(result.size or 0))
        plot_metric(
            axes,
            [int(result.size or 0) for result in curve],
            curve,
            "max_fidelity",
            color=COLOURS[(qubits - 3) % len(COLOURS)],
            marker=MARKERS[index % len(MARKERS)],
            label=f"{name}, {qubits} qubits, {LANGUAGES[language]}",
        )
    rows = published("table 3.5", language="python", setting="model", metric="max_fidelity")
    for row in rows.itertuples() if worth_showing(results) else ():
        size = published_value("section 3.3", qubits=row.qubits)
        label = f"published: {MODEL}, {row.qubits} qubits, Python"
        axes.errorbar(
            size,
            row.value,
            row.spread,
            fmt="o",
            mfc="white",
            color=COLOURS[row.qubits - 3],
            label=label,
        )
    if not curves:
        axes.text(0.5, 0.3, "No size was run in this study.", transform=axes.transAxes, ha="center")
        axes.set(xlim=(0, 110_000), ylim=(0, 1))
    axes.set(xlabel="Records in the dataset", ylabel="Best fidelity")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    shared_legend(figure, 2)
    note = "The thesis prints numbers only for its largest sizes."
    return figure, [INTERVALS, note] if curves else [note]
