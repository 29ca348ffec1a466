"""Figure 3.3."""

from matplotlib.ticker import LogLocator, NullFormatter

from ketsmith.report.plotting import (
    GREEN,
    GREY,
    INTERVALS,
    LANGUAGE_COLOURS,
    MARKERS,
    PINK,
    RED,
    Drawn,
    new_figure,
    plot_metric,
    shared_legend,
)
from ketsmith.report.prose import counted
from ketsmith.report.published import MODEL, is_like_published, published
from ketsmith.report.results import FIDELITIES, LANGUAGES, Result, grouped, pooled, some
from ketsmith.report.thesis.trends import CRITERION, levelling, longest

TITLE = "Fidelity against the number of samples"
CAPTION = "Best and average fidelity as more circuits are drawn for each target."
OURS = (GREEN, RED, PINK, "black")  # by qubits; never a published curve's colour


def draw(results: list[Result]) -> Drawn:
    results = some(pooled(results))
    runs = grouped(sorted(results, key=lambda result: result.samples), lambda result: result.run)
    beside = published("table 3.2")
    alike = [result for result in results if result.qubits == 2 and is_like_published(result, None)]
    beside = beside if alike else beside[:0]
    figure = new_figure(3.2)
    row = figure.subplots(1, 2)
    for axes, (metric, heading) in zip(row, FIDELITIES.items(), strict=True):
        for index, curve in enumerate(runs.values()):
            first, samples = curve[0], [result.samples for result in curve]
            label = f"{first.name}, {counted([first.qubits], 'qubit')}, {LANGUAGES[first.language]}"
            ours = OURS[(first.qubits - 2) % len(OURS)]
            colour = ours if first.is_ours else LANGUAGE_COLOURS[first.language]
            marker = MARKERS[index % len(MARKERS)]
            plot_metric(axes, samples, curve, metric, color=colour, marker=marker, label=label)
        for language, rows in beside[beside["metric"] == metric].groupby("language"):
            counts = rows["setting"].str.removeprefix("samples=").astype(int)
            label = f"published: {MODEL}, 2 qubits, {LANGUAGES[language]}"
            style = {"mfc": "white", "lw": 0.8, "color": LANGUAGE_COLOURS[language], "label": label}
            axes.errorbar(counts, rows["value"], rows["spread"], fmt="o--", **style)
        axes.set(xlabel="Samples for each target", ylabel=heading, xscale="log")
        axes.margins(x=0.07)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    for qubits in {curve[0].qubits for curve in runs.values()}:
        row[1].axhline(2.0**-qubits, color=GREY, ls=":", label="chance")
    row[1].set_ylim(bottom=0)
    shared_legend(figure)
    notes = [f"{INTERVALS} Published ones show the thesis's own spread." if alike else INTERVALS]
    if ends := longest(results):
        notes.append(" ".join([*(levelling(result, ends) for result in ends), CRITERION]))
    return figure, notes
