"""Table 3.5."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    return fidelity_table(
        [result for result in results_of(job) if result["qubits"] > 2],
        "Generator",
        lambda result: result["generator"].replace("llm", "model"),
        published("table 3.5"),
    )
