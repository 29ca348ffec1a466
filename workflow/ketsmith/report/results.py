"""What a figure or table reads: its cells, each with its scores if they exist yet."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from ketsmith.evaluation.statistics import Estimate, first, per_draw, read_scores
from ketsmith.files import read_json
from ketsmith.jobs.job import Job

# A run of the thesis has up to half a million scores, and a table may read 40 runs.
_scores = lru_cache(maxsize=1)(read_scores)
LANGUAGES = {"qasm": "OpenQASM", "python": "Python"}


class NotRun(Exception):
    """The study has nothing to show for this item."""


@dataclass(frozen=True)
class Result:
    labels: dict[str, Any]
    path: Path
    job: Job
    unseen_only: bool = False

    def __getitem__(self, label: str) -> Any:
        return self.labels[label]

    @property
    def scores(self) -> pd.DataFrame:
        amounts = (self[key] for key in ("target_set", "targets", "samples", "repeats"))
        scores = first(_scores(self.path), *amounts)
        return scores[~scores["seen"]] if self.unseen_only else scores

    @cached_property
    def draws(self) -> pd.DataFrame:
        return per_draw(self.scores)

    @property
    def target_count(self) -> int:
        return self.draws.index.get_level_values("target_id").nunique()

    @property
    def targets_file(self) -> Path:
        return self.job.input(f"targets/{self['run']}/{self['target_set']}")

    def estimate(self, metric: str) -> Estimate:
        return Estimate.of(self.draws[metric])

    @property
    def name(self) -> str:
        return self["base"] or self["generator"]


def results_of(job: Job) -> list[Result]:
    return [
        Result(cell, path, job)
        for cell in job.settings["cells"]
        for path in job.input_list(f"scores/{cell['run']}")
    ]


def unseen_results_of(job: Job) -> list[Result]:
    """Each result on those of its targets that its generator was not trained on."""
    results = [replace(result, unseen_only=True) for result in results_of(job)]
    return [result for result in results if len(result.scores)]


def models_of(job: Job) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """The labels and the manifest of each trained model."""
    return [
        (labels, read_json(path))
        for labels in job.settings["models"]
        for path in job.input_list(f"model/{labels['run']}")
    ]


def required(job: Job, name: str) -> Path:
    if not job.input_list(name):
        raise NotRun
    return job.input(name)


def some(items: list[Any]) -> list[Any]:
    if not items:
        raise NotRun
    return items
