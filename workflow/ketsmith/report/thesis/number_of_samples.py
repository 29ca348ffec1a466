"""Table 3.2."""

from ketsmith.report.published import SAMPLES, published
from ketsmith.report.results import Result, pooled
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table
from ketsmith.report.thesis.plateau import CRITERION, levelling, longest

TITLE = "Number of samples"
CAPTION = "Best and average fidelity as more circuits are drawn for each target."


def tabulate(results: list[Result]) -> Table:
    table = fidelity_table(
        results,
        "Samples",
        lambda result: f"samples={result.samples}",
        published("table 3.2"),
        lambda setting: setting.removeprefix("samples="),
        samples=None,
    )
    runs = longest(pooled(results))
    further = [levelling(result, runs) for result in runs if result.samples > SAMPLES]
    return table._replace(findings=[" ".join([*further, CRITERION])] if further else [])
