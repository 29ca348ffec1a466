"""Tables of measurements that are not scores, with the labels that the plan gave them."""

from typing import Any

import pandas as pd

from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table
from ketsmith.report.results import some


def measurements(job: Job) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    return some(
        [
            (labels, read_table(path).to_pandas())
            for index, labels in enumerate(job.settings["measurements"])
            for path in job.input_list(f"measurements/{index}")
        ]
    )
