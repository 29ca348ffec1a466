"""Table 3.3."""

from ketsmith.report.published import published
from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "LoRA rank"
CAPTION = "Best and average fidelity by LoRA's rank."


def tabulate(results: list[Result]) -> Table:
    return fidelity_table(
        results,
        "Rank",
        lambda result: (
            f"rank={result.rank}"
            + (f", alpha={result.alpha}" if result.alpha != 4 * (result.rank or 0) else "")
        ),
        published("table 3.3"),
        lambda setting: setting.removeprefix("rank="),
    )
