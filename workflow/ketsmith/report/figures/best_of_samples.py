"""Figure 3.3."""

from collections import defaultdict

from ketsmith.jobs.job import Job
from ketsmith.report.curves import INTERVALS, plot_metric
from ketsmith.report.plotting import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    Drawn,
    figure_stage,
    new_figure,
    shared_legend,
)
from ketsmith.report.published import MODEL, published
from ketsmith.report.results import LANGUAGES, results_of, some

COLOUR = {"qasm": BLUE, "python": ORANGE}
METRICS = {"max_fidelity": "Best fidelity", "avg_fidelity": "Average fidelity"}


@figure_stage
def run(job: Job) -> Drawn:
    runs = defaultdict(list)
    for result in sorted(some(results_of(job)), key=lambda result: result["samples"]):
        runs[result["run"]].append(result)
    figure = new_figure(3.0)
    row = figure.subplots(1, 2)
    for axes, (metric, heading) in zip(row, METRICS.items(), strict=True):
        for index, results in enumerate(runs.values()):
            language, samples = results[0]["language"], [result["samples"] for result in results]
            label = f"{results[0].name}, {results[0]['qubits']} qubits, {LANGUAGES[language]}"
            marker = MARKERS[index % len(MARKERS)]
            plot_metric(
                axes, samples, results, metric, color=COLOUR[language], marker=marker, label=label
            )
        for language, rows in published("table 3.2", metric=metric).groupby("language"):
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
    for qubits in {results[0]["qubits"] for results in runs.values()}:
        row[1].axhline(2.0**-qubits, color=GREY, ls=":", label="chance")
    row[1].set_ylim(bottom=0)
    shared_legend(figure)
    return figure, [f"{INTERVALS} Published ones show the thesis's own spread."]
