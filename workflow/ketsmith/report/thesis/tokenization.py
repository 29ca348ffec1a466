"""Section 2.3.2."""

from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "One token for each gate (section 2.3.2)"
CAPTION = "The base tokenizer against one new, trained token for each gate line."


def tabulate(results: list[Result]) -> Table:
    names = {"base": "base tokenizer", "gates": "one token for each gate"}
    table = fidelity_table(results, "Tokens", lambda result: names[str(result.tokens)])
    table.notes.append("The thesis gives no number, and found that the new tokens trained worse.")
    return table
