"""What most figures and tables are drawn from: a run's labels, with its scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import Estimate, per_draw, scores_of

LANGUAGES = {"qasm": "OpenQASM", "python": "Python"}


class NotRun(Exception):
    """The study has nothing to show for this item."""


@dataclass(frozen=True, kw_only=True)
class Result(Labels):
    scores_file: Path
    targets_file: Path
    unseen_only: bool = False

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each sample. They are not kept, as a table may read 40 large runs."""
        scores = scores_of(self.scores_file, self)
        return scores[~scores["seen"]] if self.unseen_only else scores

    @cached_property
    def draws(self) -> pd.DataFrame:
        return per_draw(self.scores)

    @property
    def target_count(self) -> int:
        return self.draws.index.get_level_values("target_id").nunique()

    def estimate(self, metric: str) -> Estimate:
        return Estimate.of(self.draws[metric])

    @property
    def name(self) -> str:
        return self.base or self.generator


def unseen(results: list[Result]) -> list[Result]:
    """Each result on those of its targets that its generator was not trained on."""
    results = [replace(result, unseen_only=True) for result in results]
    return [result for result in results if len(result.scores)]


def some(items: list[Any]) -> list[Any]:
    if not items:
        raise NotRun
    return items
