"""Section 2.3.2."""

from ketsmith.jobs.job import Job
from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.results import results_of
from ketsmith.report.tabulating import Table, table_stage


@table_stage
def run(job: Job) -> Table:
    names = {"base": "base tokenizer", "gates": "one token for each gate"}
    table = fidelity_table(results_of(job), "Tokens", lambda result: names[result["tokens"]])
    table.notes.append("The thesis gives no number, and found that the new tokens trained worse.")
    return table
