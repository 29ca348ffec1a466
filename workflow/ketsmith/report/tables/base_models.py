"""Table 3.1."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    return fidelity_table(
        results_of(job),
        "Base model",
        lambda result: result["published_as"] or result["base"],
        published("table 3.1"),
    )
