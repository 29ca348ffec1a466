"""Layouts from the stepwise generator against random ones."""

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.jobs.job import Job
from ketsmith.report.comparing import BOOTSTRAP, interval_columns, interval_text
from ketsmith.report.measurements import measurements
from ketsmith.report.tabulating import Table, number, table_stage


@table_stage
def run(job: Job) -> Table:
    note = (
        "The time includes the generator's rollouts, but not its training. As it is read from "
        "a clock, reruns differ a little."
    )
    table = Table([], [], [f"{note} {BOOTSTRAP}"])
    for labels, counts in measurements(job):
        counts = counts.set_index("target_id")
        difference = bootstrap(counts["stepwise"] - counts["random"])
        winner = (
            "stepwise" if difference.high < 0 else "random" if difference.low > 0 else "neither"
        )
        means = {f"{source}_cx": counts[source].mean() for source in ("random", "stepwise")}
        measured = means | interval_columns("difference", difference) | {"winner": winner}
        table.data.append(labels | {"targets": len(counts)} | measured)
        table.shown.append(
            {
                "Targets": f"{len(counts)} {labels['target_set']}",
                "Qubits": str(labels["qubits"]),
                "Seconds": f"{labels['seconds']:g}",
                "CNOTs, random layouts": number(means["random_cx"], 2),
                "CNOTs, proposed": number(means["stepwise_cx"], 2),
                "Difference": interval_text(difference, signed=True),
                "Better": winner,
            }
        )
    return table
