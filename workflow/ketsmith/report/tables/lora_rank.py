"""Table 3.3."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    return fidelity_table(
        results_of(job),
        "Rank",
        lambda result: (
            f"rank={result['rank']}"
            + (f", alpha={result['alpha']}" if result["alpha"] != 4 * result["rank"] else "")
        ),
        published("table 3.3"),
        lambda setting: setting.removeprefix("rank="),
    )
