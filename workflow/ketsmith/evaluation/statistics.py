"""From scores, one for each sample, to the numbers that are reported."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ketsmith.evaluation.labels import Labels
from ketsmith.parquet import read_table

Z95 = 1.96  # standard errors in half of a 95% interval
RESAMPLES = 4000
COLUMNS = [
    *("target_set", "target_id", "repeat", "sample", "fidelity", "valid", "cx", "gates"),
    *("seconds", "simulator_calls", "only_allowed_gates", "exact_fidelity"),
    *("other_fidelity", "prefix_fidelity", "within_rules", "seen"),
]


@dataclass(frozen=True)
class Estimate:
    """A mean over targets and repeats, with its two spreads. A spread of one value is NaN."""

    mean: float
    sd_repeats: float  # of the mean over targets, from one repeat to the next
    sd_targets: float  # from one target to the next within a repeat
    standard_error: float  # of the mean, for targets drawn afresh

    @classmethod
    def of(cls, values: pd.Series) -> "Estimate":
        """`values` is indexed by target and repeat."""
        by_repeat = values.groupby("repeat")
        return cls(
            float(values.mean()),
            float(by_repeat.mean().std()),
            float(np.sqrt(by_repeat.var().mean())),
            float(values.groupby("target_id").mean().sem()),
        )


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def bootstrap(values: pd.Series) -> Interval:
    """The mean with its 95% interval, from resampling the targets."""
    by_target = values.groupby("target_id").mean().to_numpy()
    if len(by_target) < 2:
        return Interval(float(values.mean()), np.nan, np.nan)
    resampled = np.random.default_rng(0).choice(by_target, (RESAMPLES, len(by_target))).mean(axis=1)
    return Interval(float(by_target.mean()), *np.quantile(resampled, [0.025, 0.975]).tolist())


def paired_differences(one: pd.Series, other: pd.Series) -> pd.Series:
    """`one` less `other`, on each target that both were given."""
    return (one.groupby("target_id").mean() - other.groupby("target_id").mean()).dropna()


@lru_cache(maxsize=1)
def _read_scores(path: Path, modified_ns: int) -> pd.DataFrame:
    return read_table(path, COLUMNS).to_pandas().astype({"within_rules": float})


def scores_of(path: Path, cell: Labels) -> pd.DataFrame:
    """The first targets, samples and repeats, which are what a smaller run would have drawn."""
    scores = _read_scores(path, path.stat().st_mtime_ns)
    within = (scores["target_id"] < cell.targets) & (scores["sample"] < cell.samples)
    within &= (scores["repeat"] < cell.repeats) & (scores["target_set"] == cell.target_set)
    return scores[within]


def per_draw(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each target and repeat. The best sample is the one with the fewest CNOTs among
    those of the highest fidelity."""
    draws = ["target_id", "repeat"]
    grouped = scores.groupby(draws)
    ranked = scores.assign(level=-scores["fidelity"].round(12)).sort_values(["level", "cx"])
    best = ranked.drop_duplicates(draws).set_index(draws)
    return pd.DataFrame(
        {
            "max_fidelity": grouped["fidelity"].max(),
            "avg_fidelity": grouped["fidelity"].mean(),
            "valid": grouped["valid"].mean(),
            "within_rules": grouped["within_rules"].mean(),
            "seen": grouped["seen"].mean(),
            "max_prefix_fidelity": grouped["prefix_fidelity"].max(),
            "max_other_fidelity": grouped["other_fidelity"].max(),
            "avg_other_fidelity": grouped["other_fidelity"].mean(),
            "best_cx": best["cx"],
            "best_gates": best["gates"],
            "seconds": grouped["seconds"].sum(),
            "simulator_calls": grouped["simulator_calls"].sum(),
        }
    )


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    draws = per_draw(scores)
    row: dict[str, float] = {
        "targets": scores["target_id"].nunique(),
        "samples": int(scores["sample"].max()) + 1,
        "repeats": scores["repeat"].nunique(),
    }
    for metric in ("max_fidelity", "avg_fidelity"):
        estimate = Estimate.of(draws[metric])
        row[metric] = estimate.mean
        row[f"{metric}_sd_repeats"] = estimate.sd_repeats
        row[f"{metric}_sd_targets"] = estimate.sd_targets
    means = {"cx": scores["cx"].mean(), "gates": scores["gates"].mean()}
    for name, part in ("seen", draws[draws["seen"] > 0]), ("unseen", draws[draws["seen"] == 0]):
        means[f"max_fidelity_{name}"] = part["max_fidelity"].mean()
    return row | means | draws.drop(columns=["max_fidelity", "avg_fidelity"]).mean().to_dict()
