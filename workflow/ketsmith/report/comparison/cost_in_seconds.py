"""Fidelity against the time that it takes."""

from ketsmith.report.comparison.cost_figures import cost_figure, cost_notes, plot_costs
from ketsmith.report.plotting import Drawn, shared_legend
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "Fidelity against seconds"
CAPTION = (
    "Above, the best circuit against the time for all of a target's samples; below, the average "
    "against the time for one. Up and to the left is better."
)
LABELS = {"max_fidelity": "Seconds for all samples", "avg_fidelity": "Seconds for one sample"}
TIMES = (
    "Times are by the clock of the job that drew the samples, so they vary with the machine and "
    "its load. Samples that are drawn together share their time equally, and a run that drew "
    "more than are shown is quicker for each. Training is not counted, "
    "and nor is scoring the samples to find the best."
)


def draw(results: list[Result]) -> Drawn:
    results = some([r for r in unseen(pooled(results)) if r.draws["seconds"].mean() > 0])
    figure, panels = cost_figure(results)
    for panel in panels:
        each = panel.metric == "avg_fidelity"
        costs = {
            r.key: r.draws["seconds"].mean() / (r.samples if each else 1) for r in panel.results
        }
        plot_costs(panel, costs)
        panel.axes.set(xscale="log", xlabel=LABELS[panel.metric])
        panel.axes.set_xlim(min(costs.values()) / 4, max(costs.values()) * 4)
        panel.axes.minorticks_off()
    shared_legend(figure)
    return figure, [TIMES, *cost_notes(results)], results
