"""Stage: applications.csv, each headline figure as its mean over seeds."""

from pathlib import Path

import pandas as pd

from ketsmith.files import FORMAT_VERSION, Json, read_json, write_text

COLUMNS = ["application", "setting", "metric", "seed", "value"]


def rows_of(records: list[Json]) -> pd.DataFrame:
    return pd.DataFrame([row for record in records for row in record["rows"]], columns=COLUMNS)


def over_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby(COLUMNS[:3], sort=False)["value"]
    return grouped.agg(
        value="mean", sd="std", lowest="min", highest="max", seeds="size"
    ).reset_index()


def run(records: list[Path | None], summary: Path) -> None:
    table = over_seeds(rows_of([read_json(path) for path in records if path]))
    table = table.assign(format_version=FORMAT_VERSION)
    write_text(summary, table.to_csv(index=False, float_format="%.9g"))
