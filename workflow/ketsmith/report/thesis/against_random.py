"""Table 3.4."""

from ketsmith.report.chance import against_chance
from ketsmith.report.published import published
from ketsmith.report.results import Result
from ketsmith.report.tabulating import Table
from ketsmith.report.thesis.fidelity_tables import fidelity_table

TITLE = "Against random circuits, on 2 qubits"
CAPTION = "The fine-tuned model beside random circuits that ignore the target."


def tabulate(results: list[Result]) -> Table:
    table = fidelity_table(
        results,
        "Generator",
        lambda result: result.generator.replace("llm", "model"),
        published("table 3.4"),
    )
    return table._replace(findings=[against_chance(r) for r in results if r.recipe == "thesis"])
