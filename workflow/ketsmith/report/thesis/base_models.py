"""Table 3.1."""

from ketsmith.report.published import published
from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "Base models"
CAPTION = "Best and average fidelity of each base model after fine-tuning."


def tabulate(results: list[Result]) -> Table:
    return fidelity_table(
        results,
        "Base model",
        lambda result: result.published_as or result.base or result.generator,
        published("table 3.1"),
        samples=10,
    )
