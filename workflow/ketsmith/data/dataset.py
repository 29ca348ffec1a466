"""Stage: a dataset is the start of its pool, split into training and validation records."""

from pathlib import Path
from typing import Literal

import pyarrow.compute as pc

from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, write_table


def run(size: int | Literal["all"], pool: Path, train: Path, validation: Path) -> None:
    records = read_table(pool)
    if size != "all":
        if size > len(records):
            raise KetsmithError(
                f"these circuits reach only {len(records):,} unique states, fewer than the "
                f"{size:,} that the dataset needs; choose a smaller size, or the size 'all'."
            )
        records = records.slice(0, size)
    write_table(train, records.filter(pc.field("role") == "train"))
    write_table(validation, records.filter(pc.field("role") != "train"))
