"""Stage: summary.csv, one row for each run, target set, number of targets and of samples."""

import pandas as pd

from ketsmith.evaluation.statistics import first, read_scores, summarise
from ketsmith.files import FORMAT_VERSION, write_text
from ketsmith.jobs.job import Job


def run(job: Job) -> None:
    rows = []
    for name, run in job.settings["runs"].items():
        for path in job.input_list(f"scores/{name}"):
            scores = read_scores(path)
            for target_set, *amounts in run["cuts"]:
                measured = summarise(first(scores, target_set, *amounts))
                rows.append({"run": name, **run["labels"], "target_set": target_set, **measured})
    table = pd.DataFrame(rows).assign(format_version=FORMAT_VERSION)
    write_text(job.output("summary"), table.to_csv(index=False, float_format="%.6g"))
