"""Table 3.2."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    return fidelity_table(
        results_of(job),
        "Samples",
        lambda result: f"samples={result['samples']}",
        published("table 3.2"),
        lambda setting: setting.removeprefix("samples="),
    )
