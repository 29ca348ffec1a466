"""Figure 3.3."""

from collections import defaultdict

from ketsmith.report.curves import INTERVALS, plot_metric
from ketsmith.report.plotting import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    Drawn,
    new_figure,
    shared_legend,
)
from ketsmith.report.published import MODEL, is_like_published, published
from ketsmith.report.results import LANGUAGES, Result, pooled, some

TITLE = "Fidelity against the number of samples"
CAPTION = "Best and average fidelity as more circuits are drawn for each target."
COLOUR = {"qasm": BLUE, "python": ORANGE}
METRICS = {"max_fidelity": "Best fidelity", "avg_fidelity": "Average fidelity"}


def draw(results: list[Result]) -> Drawn:
    runs = defaultdict(list)
    for result in sorted(some(pooled(results)), key=lambda result: result.samples):
        runs[result.run].append(result)
    beside = published("table 3.2")
    alike = [result for result in results if result.qubits == 2 and is_like_published(result, None)]
    beside = beside if alike else beside[:0]
    figure = new_figure(3.0)
    row = figure.subplots(1, 2)
    for axes, (metric, heading) in zip(row, METRICS.items(), strict=True):
        for index, curve in enumerate(runs.values()):
            language, samples = curve[0].language, [result.samples for result in curve]
            label = f"{curve[0].name}, {curve[0].qubits} qubits, {LANGUAGES[language]}"
            marker = MARKERS[index % len(MARKERS)]
            plot_metric(
                axes, samples, curve, metric, color=COLOUR[language], marker=marker, label=label
            )
        for language, rows in beside[beside["metric"] == metric].groupby("language"):
            axes.errorbar(
                rows["setting"].str.removeprefix("samples=").astype(int),
                rows["value"],
                rows["spread"],
                fmt="o--",
                mfc="white",
                lw=0.8,
                color=COLOUR[language],
                label=f"published: {MODEL}, {LANGUAGES[language]}",
            )
        axes.set(xlabel="Samples for each target", ylabel=heading)
    for qubits in {curve[0].qubits for curve in runs.values()}:
        row[1].axhline(2.0**-qubits, color=GREY, ls=":", label="chance")
    row[1].set_ylim(bottom=0)
    shared_legend(figure)
    return figure, [INTERVALS, "Published ones show the thesis's own spread."] if alike else [
        INTERVALS
    ]
