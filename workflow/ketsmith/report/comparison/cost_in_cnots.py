"""Fidelity against CNOTs."""

from ketsmith.report.comparison.cost_figures import cost_figure, cost_notes, plot_costs
from ketsmith.report.contrasts import CNOTS_OF
from ketsmith.report.plotting import Drawn, shared_legend
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "Fidelity against CNOTs"
CAPTION = (
    "Above, each generator's best circuit for a target; below, the average of one sample. Up and "
    "to the left is better. A line joins runs that differ only in their price on CNOTs."
)
LABELS = {"max_fidelity": "CNOTs of the best circuit", "avg_fidelity": "CNOTs of one sample"}
COUNTED = (
    "CNOTs are means over valid circuits. The best circuit is that of the highest fidelity, "
    "whatever the price."
)
TICKS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def draw(results: list[Result]) -> Drawn:
    results = some([r for r in unseen(pooled(results)) if r.draws["best_cx"].notna().any()])
    figure, panels = cost_figure(results)
    for panel in panels:
        costs = {r.key: r.draws[CNOTS_OF[panel.metric]].mean() for r in panel.results}
        plot_costs(panel, costs)
        panel.axes.set_xscale("symlog", linthresh=3)
        panel.axes.set_xticks(TICKS, map(str, TICKS))
        panel.axes.minorticks_off()
        panel.axes.set(xlabel=LABELS[panel.metric], xlim=(-0.25, 1.2 * max(1, *costs.values())))
    shared_legend(figure)
    return figure, [COUNTED, *cost_notes(results)], results
