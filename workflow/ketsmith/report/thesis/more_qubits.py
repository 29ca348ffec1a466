"""Table 3.5."""

from ketsmith.report.published import published
from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "Against random circuits, on more qubits"
CAPTION = "The fine-tuned model beside random circuits that ignore the target."


def tabulate(results: list[Result]) -> Table:
    return fidelity_table(
        results,
        "Generator",
        lambda result: result.generator.replace("llm", "model"),
        published("table 3.5"),
    )
