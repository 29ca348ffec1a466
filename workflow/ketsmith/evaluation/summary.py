"""Stage: summary.csv, one row for each run, target set, number of targets and of samples."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import scores_of, summarise
from ketsmith.files import FORMAT_VERSION, write_text


def run(cells: list[Labels], scores: list[Path | None], summary: Path) -> None:
    rows = [
        asdict(labels) | summarise(scores_of(path, labels))
        for labels, path in zip(cells, scores, strict=True)
        if path
    ]
    table = pd.DataFrame(rows).assign(format_version=FORMAT_VERSION)
    write_text(summary, table.to_csv(index=False, float_format="%.6g"))
