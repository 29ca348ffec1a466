"""Stage: a dataset is the start of its pool, split into training and validation records."""

import pyarrow.compute as pc

from ketsmith.errors import KetsmithError
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, write_table


def run(job: Job) -> None:
    pool, size = read_table(job.input("pool")), job.settings["size"]
    if size != "all":
        if size > len(pool):
            raise KetsmithError(
                f"these circuits reach only {len(pool):,} unique states, fewer than the {size:,} "
                "that the dataset needs; choose a smaller size, or the size 'all'."
            )
        pool = pool.slice(0, size)
    write_table(job.output("train"), pool.filter(pc.field("role") == "train"))
    write_table(job.output("validation"), pool.filter(pc.field("role") != "train"))
