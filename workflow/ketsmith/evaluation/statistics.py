"""From scores, one for each sample, to the numbers that are reported."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ketsmith.evaluation.labels import Labels
from ketsmith.parquet import read_table

Z95 = 1.96  # standard errors in half of a 95% interval
FEW_TARGETS = 30
RESAMPLES = 4000
NOISE = 1e-6  # a smaller difference comes from angles that are written to so many places
EXACT_WITHIN = 1e-9  # of a fidelity of 1
COLUMNS = [
    *("target_set", "target_id", "repeat", "sample", "fidelity", "valid", "cx", "gates"),
    *("seconds", "simulator_calls", "only_allowed_gates", "exact_fidelity"),
    *("other_fidelity", "prefix_fidelity", "within_rules", "seen"),
    *("two_qubit_depth", "broken_rules", "same_phase", "t_gates"),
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

    def within(self, lowest: float, highest: float) -> "Interval":
        """Student's interval for two or three seeds can run past all that is possible."""
        return Interval(self.mean, *np.clip([self.low, self.high], lowest, highest).tolist())

    @property
    def sign(self) -> int:
        """1 if all of it lies above 0, -1 if all lies below, and otherwise 0."""
        return int(self.low > NOISE) - int(self.high < -NOISE)


def student(freedom: float) -> float:
    """The standard errors in half of a 95% interval."""
    from scipy.special import stdtrit  # most jobs never need it, and it takes 0.2 s to import

    return float(stdtrit(freedom, 0.975))


def bootstrap(values: pd.Series) -> Interval:
    """The mean with its 95% interval, from resampling the targets.

    Resampling a few targets is far too sure: two that agree in sign would always show a difference.
    Their interval is widened to Student's.
    """
    by_target = values.groupby("target_id").mean().to_numpy()
    if len(by_target) < 2:
        return Interval(float(values.mean()), np.nan, np.nan)
    resampled = np.random.default_rng(0).choice(by_target, (RESAMPLES, len(by_target))).mean(axis=1)
    mean, (low, high) = float(by_target.mean()), np.quantile(resampled, [0.025, 0.975]).tolist()
    if (count := len(by_target)) < FEW_TARGETS:
        margin = student(count - 1) * float(by_target.std(ddof=1)) / count**0.5
        low, high = min(low, mean - margin), max(high, mean + margin)
    return Interval(mean, low, high)


def over_seeds(values: pd.DataFrame, less: pd.DataFrame | None = None) -> Interval:
    """The mean of a table of targets by training seeds, or its paired difference from another.

    The 95% interval covers new targets and, of a table that has several, new seeds. The variances
    of the two add up, and Satterthwaite's rule gives the degrees of freedom, as a bootstrap over
    two or three seeds would be far too narrow.
    """
    tables = [values] if less is None else list(values.align(less, "inner", axis=0))
    by_target = tables[0].mean(axis=1) - (0 if less is None else tables[1].mean(axis=1))
    seed_means = [table.mean() for table in tables if table.shape[1] > 1]
    if not seed_means or len(by_target) < 2:
        return bootstrap(by_target)
    parts = [(means.var() / len(means), len(means) - 1) for means in (by_target, *seed_means)]
    variance, mean = sum(part for part, _ in parts), float(by_target.mean())
    if not variance:
        return Interval(mean, mean, mean)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    margin = student(freedom) * float(np.sqrt(variance))
    return Interval(mean, mean - margin, mean + margin)


def along_curve(values: pd.DataFrame) -> Interval:
    """Like `over_seeds`, for a curve's many points: one seed has the normal interval."""
    if values.shape[1] > 1:
        return over_seeds(values).within(0, 1)
    mean, margin = values.iloc[:, 0].mean(), Z95 * values.iloc[:, 0].sem()
    return Interval(mean, mean - margin, mean + margin).within(0, 1)


def read_scores(path: Path) -> pd.DataFrame:
    scores = read_table(path, COLUMNS).to_pandas(categories=["target_set"])
    return scores.reindex(columns=COLUMNS).astype({"within_rules": float})  # older files have fewer


@lru_cache(maxsize=1)
def _last_read(path: Path, modified_ns: int) -> pd.DataFrame:
    return read_scores(path)


def scores_of(path: Path, cell: Labels) -> pd.DataFrame:
    """The first targets, samples and repeats, which are what a smaller run would have drawn."""
    scores = _last_read(path, path.stat().st_mtime_ns)
    within = (scores["target_id"] < cell.targets) & (scores["sample"] < cell.samples)
    within &= (scores["repeat"] < cell.repeats) & (scores["target_set"] == cell.target_set)
    return scores[within]


def is_exact(scores: pd.DataFrame) -> pd.Series:
    """Whether a sample makes its unrounded target, with no gate or pair that the rules forbid."""
    return (scores["exact_fidelity"] > 1 - EXACT_WITHIN) & scores["broken_rules"].isin(
        ["", "length"]
    )


def per_draw(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each target and repeat. The best sample is the one with the fewest CNOTs among
    those of the highest fidelity."""
    grouped = scores.groupby(["target_id", "repeat"])
    averaged = ["fidelity", "valid", "within_rules", "seen", "other_fidelity", "cx"]
    mean = grouped[averaged].mean()
    most = grouped[["fidelity", "prefix_fidelity", "other_fidelity"]].max()
    total = grouped[["seconds", "simulator_calls"]].sum(skipna=False)  # a part is no total
    exact = is_exact(scores)
    hits = pd.DataFrame({"exact": exact, "exact_with_phase": exact & scores["same_phase"].eq(True)})
    hits = hits.groupby([scores["target_id"], scores["repeat"]]).any().astype(float)
    draw = grouped.ngroup().to_numpy()
    ranked = np.lexsort((scores["cx"], -scores["fidelity"].round(12), draw))
    first = ranked[np.unique(draw[ranked], return_index=True)[1]]
    best = scores[["cx", "gates", "two_qubit_depth"]].iloc[first].set_axis(mean.index)
    return pd.DataFrame(
        {
            "max_fidelity": most["fidelity"],
            "avg_fidelity": mean["fidelity"],
            "valid": mean["valid"],
            "within_rules": mean["within_rules"],
            "seen": mean["seen"],
            "max_prefix_fidelity": most["prefix_fidelity"],
            "max_other_fidelity": most["other_fidelity"],
            "avg_other_fidelity": mean["other_fidelity"],
            "avg_cx": mean["cx"],
            "best_cx": best["cx"],
            "best_gates": best["gates"],
            "best_two_qubit_depth": best["two_qubit_depth"],
            "seconds": total["seconds"],
            "simulator_calls": total["simulator_calls"],
            **hits,
        }
    )


def summarise(
    scores: pd.DataFrame, parts: Mapping[str, np.ndarray] | None = None
) -> dict[str, float]:
    """Each of `parts` marks the samples of some targets, whose means are also given apart."""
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
    means["two_qubit_depth"] = scores["two_qubit_depth"].mean()
    for name, part in ("seen", draws[draws["seen"] > 0]), ("unseen", draws[draws["seen"] == 0]):
        means[f"max_fidelity_{name}"] = part["max_fidelity"].mean()
    row |= means | draws.drop(columns=["max_fidelity", "avg_fidelity", "avg_cx"]).mean().to_dict()
    for name, marked in (parts or {}).items():
        part = draws[draws.index.isin(scores["target_id"][marked].unique(), level="target_id")]
        apart = part[["max_fidelity", "avg_fidelity", "best_cx"]].mean().to_dict()
        apart["cx"] = scores["cx"][marked].mean()
        row |= {f"{metric}_{name}": value for metric, value in apart.items()}
    return row
