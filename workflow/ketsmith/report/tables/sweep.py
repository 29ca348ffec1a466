"""Fidelity along one swept setting."""

from ketsmith.report.comparing import (
    UNSEEN,
    identity,
    interval_columns,
    interval_text,
    notes_for,
    single_seeds,
)
from ketsmith.report.results import Result
from ketsmith.report.sweeps import curves_of
from ketsmith.report.tabulating import Table

TITLE = "The sweep of {setting}"
CAPTION = "Best and average fidelity for each value of {setting}."


def tabulate(results: list[Result], setting: str) -> Table:
    curves = curves_of(results, setting)
    table = Table([], [], [*notes_for([result for _, curve in curves for result in curve]), UNSEEN])
    for name, curve in curves:
        for result in curve:
            best, average = result.interval("max_fidelity"), result.interval("avg_fidelity")
            valid = result.draws["valid"].mean()
            measured = interval_columns("max_fidelity", best) | interval_columns(
                "avg_fidelity", average
            )
            facts = result.pick(setting) | {"targets": result.target_count, "valid": valid}
            table.data.append(identity(result) | facts | measured)
            shown = {
                "Generator": name,
                "Targets": f"{result.target_count} {result.target_set}, {result.qubits} qubits",
                setting: str(getattr(result, setting)),
                "Best": interval_text(best),
                "Average": interval_text(average),
                "Valid": f"{valid:.1%}",
            }
            if result.seeds:
                shown["Best, by seed"] = single_seeds(result, "max_fidelity")
            table.shown.append(shown)
    return table
