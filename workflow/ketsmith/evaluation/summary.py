"""Stage: summary.csv, one row for each run, target set, number of targets and of samples."""

from pathlib import Path

import pandas as pd

from ketsmith.evaluation.entangled import is_entangled
from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import scores_of, summarise
from ketsmith.files import FORMAT_VERSION, write_text
from ketsmith.variant import THESIS_TASK


def _row(labels: Labels, scores_file: Path, targets_file: Path) -> dict[str, object]:
    scores = scores_of(scores_file, labels)
    parts = {"unseen": ~scores["seen"].to_numpy()}
    if labels.task != THESIS_TASK:
        return labels.columns() | summarise(scores, parts)
    entangled = is_entangled(targets_file, scores["target_id"])
    parts |= {"entangled": entangled, "product": ~entangled}
    return labels.columns() | summarise(scores, parts) | {"entangled": entangled.mean()}


def run(
    cells: list[Labels], scores: list[Path | None], targets: list[Path | None], summary: Path
) -> None:
    rows = [
        _row(labels, scores_file, targets_file)
        for labels, scores_file, targets_file in zip(cells, scores, targets, strict=True)
        if scores_file and targets_file
    ]
    table = pd.DataFrame(rows).assign(format_version=FORMAT_VERSION)
    write_text(summary, table.to_csv(index=False, float_format="%.6g"))
