"""Table 3.2."""

from ketsmith.report.fidelity_table import fidelity_table
from ketsmith.report.published import published
from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table

TITLE = "Number of samples"
CAPTION = "Best and average fidelity as more circuits are drawn for each target."


def tabulate(results: list[Result]) -> Table:
    return fidelity_table(
        results,
        "Samples",
        lambda result: f"samples={result.samples}",
        published("table 3.2"),
        lambda setting: setting.removeprefix("samples="),
        samples=None,
    )
