"""Every run, with what its circuits cost."""

from ketsmith.report.results import Result, some
from ketsmith.report.tabulating import Table, number
from ketsmith.report.thesis.fidelity_tables import SPREADS, measured

TITLE = "All runs"
CAPTION = "Every run of the study on each of its target sets."


def tabulate(results: list[Result]) -> Table:
    table = Table([], [], [SPREADS, "Gates are those of each target's best circuit."])
    for result in some(results):
        data, cells = measured(result)
        cost = result.draws[["best_gates", "seconds"]].mean()
        shown = {
            "Run": result.run,
            "Targets": f"{result.targets} {result.target_set}",
            "Samples": str(result.samples),
            **cells,
            "Gates": number(cost["best_gates"], 1),
            "Seconds per target": f"{cost['seconds']:.2g}",
        }
        table.add(data | cost.to_dict(), shown)
    return table
