"""Sections 2.4.2 and 3.1.2."""

from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "Decoding (sections 2.4.2 and 3.1.2)"
CAPTION = "Ways to choose the next token. Greedy and beam search give one circuit for a target."


def tabulate(results: list[Result]) -> Table:
    table = fidelity_table(results, "Decoding", lambda result: str(result.decoding))
    table.notes.append(
        "Compare one circuit with many by the average. The thesis gives no number, and found "
        "top-k and top-p to be alike."
    )
    return table
