"""How a table is saved: numbers in the CSV, and their formatted text in the other forms."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from ketsmith.files import write_text
from ketsmith.jobs.job import Job
from ketsmith.report.notes import NOT_RUN, provenance, write_notes
from ketsmith.report.results import NotRun

MISSING = "–"


class Table(NamedTuple):
    data: list[dict[str, Any]]
    shown: list[dict[str, str]]
    notes: list[str]
    findings: Sequence[str] = ()  # sentences for the top of the report


def number(value: float | None, places: int = 3) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:.{places}f}"


def plus_minus(value: float, spread: float, places: int = 3) -> str:
    return f"{number(value, places)} ± {number(spread, places)}"


def _latex(shown: pd.DataFrame) -> str:
    head, *body = (
        " & ".join(map(unicode_to_latex, row)) + r" \\"
        for row in [list(shown.columns), *shown.to_numpy().tolist()]
    )
    opening = rf"\begin{{tabular}}{{{'l' * len(shown.columns)}}}"
    return "\n".join(
        [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def table_stage(tabulate: Callable[[Job], Table]) -> Callable[[Job], None]:
    def run(job: Job) -> None:
        try:
            table = tabulate(job)
        except NotRun:
            table = Table([{"status": "not run"}], [{"Status": NOT_RUN}], [])
        shown = pd.DataFrame(table.shown).fillna(MISSING)
        notes = table.notes + provenance(job)
        data = pd.DataFrame(table.data).convert_dtypes()
        write_text(job.output("csv"), data.to_csv(index=False, float_format="%.6g"))
        markdown = shown.to_markdown(index=False, disable_numparse=True)
        write_text(job.output("md"), "\n\n".join([markdown, *notes]) + "\n")
        write_text(
            job.output("tex"), "".join(f"% {note}\n" for note in notes) + _latex(shown) + "\n"
        )
        content = {"columns": list(shown.columns), "rows": shown.to_numpy().tolist()}
        write_notes(job, table.notes, findings=table.findings, **content)

    return run
