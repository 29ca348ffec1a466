"""Leaked and unleaked targets apart."""

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.jobs.job import Job
from ketsmith.report.comparing import BOOTSTRAP, identity, interval_columns, interval_text
from ketsmith.report.results import results_of, some
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    note = "Leaked targets tend to come from shorter circuits, so they may also be easier."
    table = Table([], [], [f"{BOOTSTRAP} {note}"])
    for result in some(results_of(job)):
        for leaked, draws in result.draws.groupby(result.draws["seen"] > 0):
            best, average = bootstrap(draws["max_fidelity"]), bootstrap(draws["avg_fidelity"])
            targets = draws.index.get_level_values("target_id").nunique()
            intervals = interval_columns("max_fidelity", best) | interval_columns(
                "avg_fidelity", average
            )
            table.data.append(identity(result) | {"leaked": leaked, "targets": targets} | intervals)
            table.shown.append(
                {
                    "Generator": result["method"],
                    "Dataset": result["dataset"],
                    "Targets": (
                        f"{targets} of {result['targets']}, {'leaked' if leaked else 'unleaked'}"
                    ),
                    "Best": interval_text(best),
                    "Average": interval_text(average),
                }
            )
    return table
