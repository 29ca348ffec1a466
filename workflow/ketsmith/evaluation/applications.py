"""Stage: applications.csv, each headline figure as its mean over seeds."""

from pathlib import Path

import pandas as pd

from ketsmith.files import FORMAT_VERSION, read_json, write_text
from ketsmith.jobs.job import Job

COLUMNS = ["application", "setting", "metric", "seed", "value"]


def rows_of(records: list[Path]) -> pd.DataFrame:
    return pd.DataFrame(
        [row for path in records for row in read_json(path)["rows"]], columns=COLUMNS
    )


def over_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby(COLUMNS[:3], sort=False)["value"]
    return grouped.agg(
        value="mean", sd="std", lowest="min", highest="max", seeds="size"
    ).reset_index()


def run(job: Job) -> None:
    table = over_seeds(rows_of(job.input_list("records"))).assign(format_version=FORMAT_VERSION)
    write_text(job.output("summary"), table.to_csv(index=False, float_format="%.9g"))
