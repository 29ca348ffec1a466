"""A finished study's results, for calling figures and tables outside the workflow."""

import csv
from dataclasses import fields
from pathlib import Path

from pydantic import TypeAdapter

from ketsmith.evaluation.labels import Labels
from ketsmith.report.results import Result


def _result(folder: Path, row: dict[str, str]) -> Result:
    labels: dict[str, object] = {f.name: row[f.name] for f in fields(Labels) if row.get(f.name)}
    if row["size"] not in ("", "all"):
        labels["size"] = int(float(row["size"]))
    targets = f"{row['target_set']}-{row['qubits']}q"
    if row["target_set"] == "validation":
        targets = f"{row['circuits']}-{row['qubits']}q-validation"
    labels |= {
        "scores_file": folder / "scores" / f"{row['run']}.parquet",
        "targets_file": folder / "targets" / f"{targets}.parquet",
    }
    return TypeAdapter(Result).validate_python(labels)


def read_results(folder: str | Path) -> list[Result]:
    """One result for each row of the study's summary.csv."""
    with Path(folder, "summary.csv").open(encoding="utf-8", newline="") as summary:
        return [_result(Path(folder), row) for row in csv.DictReader(summary)]
