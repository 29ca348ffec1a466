"""The headline figures of the lecture's algorithms, but for the classifiers' accuracy."""

from ketsmith.evaluation.applications import over_seeds, rows_of
from ketsmith.jobs.job import Job
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, table_stage

SHOWN = [
    "gradient_error",
    "error_exponent",
    "energy_error",
    "variance_exponent",
    "solution_fidelity",
    "same_labels",
]


@table_stage
def run(job: Job) -> Table:
    rows = over_seeds(rows_of(job.input_list("records")))
    rows = rows[rows["metric"].isin(SHOWN) & (rows["application"] != "warm-start")]
    shown = [
        {
            "Application": row.application,
            "Setting": row.setting,
            "Metric": row.metric.replace("_", " "),
            "Mean": f"{row.value:.5g}",
            "Range over seeds": f"{row.lowest:.5g} to {row.highest:.5g} ({row.seeds})"
            if row.seeds > 1
            else "–",
        }
        for row in rows.itertuples()
    ]
    return Table(rows.to_dict("records"), some(shown), ["applications.csv holds these and more."])
