"""Leaked and unleaked targets apart."""

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.report.comparing import BOOTSTRAP
from ketsmith.report.results import Result, some
from ketsmith.report.tabulating import Table, identity, interval_columns, interval_text

TITLE = "Leaked targets"
CAPTION = (
    "If states are unique only literally, some targets are training states up to a global phase."
)


def tabulate(results: list[Result]) -> Table:
    note = "Leaked targets tend to come from shorter circuits, so they may also be easier."
    table = Table([], [], [f"{BOOTSTRAP} {note}"])
    for result in some(results):
        for leaked, draws in result.draws.groupby(result.draws["seen"] > 0):
            best, average = (
                bootstrap(draws[f"{of}_fidelity"]).within(0, 1) for of in ("max", "avg")
            )
            targets = draws.index.get_level_values("target_id").nunique()
            intervals = interval_columns("max_fidelity", best) | interval_columns(
                "avg_fidelity", average
            )
            table.data.append(identity(result) | {"leaked": leaked, "targets": targets} | intervals)
            table.shown.append(
                {
                    "Generator": result.method,
                    "Dataset": result.dataset,
                    "Targets": (
                        f"{targets} of {result.targets}, {'leaked' if leaked else 'unleaked'}"
                    ),
                    "Best": interval_text(best),
                    "Average": interval_text(average),
                }
            )
    return table
