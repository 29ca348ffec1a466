"""How a table is saved: numbers in the CSV, and their formatted text in the other forms."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ketsmith.evaluation.statistics import Interval
from ketsmith.files import write_text
from ketsmith.report.latex import latex
from ketsmith.report.page.item import Item
from ketsmith.report.page.notes import NOT_RUN, provenance, write_notes
from ketsmith.report.results import FIDELITIES, NotRun, Result
from ketsmith.report.sources import arguments_for

MISSING = "–"
UNMEASURED = [{"Status": NOT_RUN}]


class Case(NamedTuple):
    """A row that the reader of the report can open."""

    group: str
    heading: str
    texts: dict[str, str]  # by their labels
    svg: str  # in base 64; empty for no picture


class Table(NamedTuple):
    data: list[dict[str, Any]]
    shown: list[dict[str, str]]
    notes: list[str]
    findings: Sequence[str] = ()  # paragraphs for the top of the report, as far as they fit
    drawn: Sequence[Result] | None = None  # the results that it shows, if not just its inputs
    remarks: Sequence[str] = ()  # paragraphs that stand above the table
    scope: str = ""  # what was and was not run; it ends the top of the report
    cases: Sequence[Case] = ()  # the report shows these in place of the rows

    def add(self, data: dict[str, Any], shown: dict[str, str]) -> None:
        """One row: its numbers for the CSV, and its cells for the other forms."""
        self.data.append(data)
        self.shown.append(shown)


def number(value: float | None, places: int = 3) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:.{places}f}"


def plus_minus(value: float, spread: float, places: int = 3) -> str:
    return f"{number(value, places)} ± {number(spread, places)}"


def identity(result: Result) -> dict[str, Any]:
    keys = ("run", "method", "model", "dataset", "qubits", "seed", "target_set", "samples")
    kind = result.pick("generator", "recipe", "cnot_price")
    return result.pick(*keys, "repeats") | {"seeds": len(result.seeds) or 1} | kind


def interval_columns(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}


def interval_text(interval: Interval, signed: bool = False, places: int = 3) -> str:
    mean, low, high = ("+" * (signed and v > 0) + number(v, places) for v in interval)
    return f"{mean} [{low}, {high}]"


def fidelities(result: Result, draws: pd.DataFrame) -> tuple[dict[str, float], dict[str, str]]:
    """The best and the average over some of a result's draws, as columns and as cells."""
    best, average = (result.interval(draws[metric]) for metric in FIDELITIES)
    data = interval_columns("max_fidelity", best) | interval_columns("avg_fidelity", average)
    return data, {"Best": interval_text(best), "Average": interval_text(average)}


def cnot_cells(means: Mapping[str, float]) -> dict[str, str]:
    return {
        "CNOTs, best": number(means["best_cx"], 2),
        "CNOTs, average": number(means["avg_cx"], 2),
    }


def one_target(draw: pd.Series) -> tuple[dict[str, float], str]:
    """The best circuit's fidelity and CNOTs, and the cell that shows it."""
    data = {"max_fidelity": draw["max_fidelity"], "cx": draw["best_cx"]}
    return data, number(draw["max_fidelity"]) + (", seen" if draw["seen"] else "")


def single_seeds(result: Result, values: Any) -> str:
    """Each pooled seed's own mean."""
    return ", ".join(map(number, result.by_seed(values).mean()))


def _markdown(text: str) -> str:
    """A ket's bar would end a cell, and its bracket could open a tag."""
    return re.sub(r"\||<(?=[\w/!])", r"\\\g<0>", text)


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value


def save_table(
    tabulate: Callable[..., Table],
    item: Item,
    labels: dict[str, Any],
    csv: Path,
    md: Path,
    tex: Path,
    notes: Path,
    **files: list[Path | None],
) -> None:
    """The stage of every table."""
    try:
        arguments = arguments_for(tabulate, files, labels)
        table = tabulate(**arguments)
        sentences = table.notes + provenance(arguments, table.drawn)
    except NotRun:
        table, sentences = Table([{"status": "not run"}], UNMEASURED, []), []
    shown = pd.DataFrame(table.shown).fillna(MISSING)
    data = pd.DataFrame(table.data).map(_no_formula).convert_dtypes()
    write_text(csv, data.to_csv(index=False, float_format="%.6g"))
    escaped = shown.map(_markdown).rename(columns=_markdown)
    markdown = escaped.to_markdown(index=False, disable_numparse=True)
    write_text(md, "\n\n".join([markdown, *sentences]) + "\n")
    write_text(tex, latex(shown, sentences))
    content: dict[str, Any] = {"columns": list(shown.columns), "rows": shown.to_numpy().tolist()}
    content |= {"findings": table.findings, "remarks": table.remarks, "scope": table.scope}
    content["cases"] = [case._asdict() for case in table.cases]
    measured = table.shown != UNMEASURED
    write_notes(notes, item, sentences, measured=measured, **content)
