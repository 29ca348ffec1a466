"""Table 3.4."""

from ketsmith.jobs.job import Job
from ketsmith.report.chance import against_chance
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    results = [result for result in results_of(job) if result["qubits"] <= 2]
    table = fidelity_table(
        results,
        "Generator",
        lambda result: result["generator"].replace("llm", "model"),
        published("table 3.4"),
    )
    return table._replace(findings=[against_chance(r) for r in results if r["generator"] == "llm"])
