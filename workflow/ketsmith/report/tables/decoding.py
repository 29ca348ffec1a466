"""Sections 2.4.2 and 3.1.2."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    table = fidelity_table(results_of(job), "Decoding", lambda result: result["decoding"])
    table.notes.append(
        "Compare one circuit with many by the average. The thesis gives no number, and found "
        "top-k and top-p to be alike."
    )
    return table
