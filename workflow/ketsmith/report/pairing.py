"""One result less another, target by target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

import pandas as pd

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import Interval, over_seeds
from ketsmith.report.comparing import by_group, in_order
from ketsmith.report.results import Result, some
from ketsmith.report.tabulating import interval_columns, interval_text, number

# What may set two models' training apart, by its label.
TRAINING = {
    "base": "base model",
    "dataset": "data",
    "teacher": "teacher",
    "reinforce": "reinforcement",
    "epochs": "epochs",
    "prompt": "prompt",
    "tokens": "tokens",
    "rank": "rank",
    "learning_rate": "learning rate",
    "batch_size": "batch size",
}
UNPAIRED = Interval(*[float("nan")] * 3)
CNOTS_OF = {"max_fidelity": "best_cx", "avg_fidelity": "avg_cx"}


def verdict(metric: str, difference: Interval) -> str:
    above, below = ("more", "fewer") if metric.endswith("cx") else ("better", "worse")
    return {1: above, -1: below, 0: "undecided"}[difference.sign]


class Paired(NamedTuple):
    """Two means over the targets that both sides have."""

    own: float
    against: float
    difference: Interval
    targets: int


def paired(one: Result, other: Result, metric: str, among: pd.Index | None = None) -> Paired:
    """`metric` is a column of `draws`. A target without a valid circuit has no count of CNOTs."""
    tables = [result.by_seed(metric).dropna(how="all") for result in (one, other)]
    shared = tables[0].index.intersection(tables[1].index)
    shared = shared if among is None else shared.intersection(among)
    own, against = (table.loc[shared] for table in tables)
    difference = over_seeds(own, against)
    difference = difference.within(-1, 1) if metric.endswith("fidelity") else difference
    return Paired(own.mean(axis=1).mean(), against.mean(axis=1).mean(), difference, len(shared))


@dataclass(frozen=True)
class Pair:
    one: Result
    other: Result
    _known: dict[str, Paired] = field(default_factory=dict, compare=False)

    def of(self, metric: str) -> Paired:
        if metric not in self._known:
            self._known[metric] = paired(self.one, self.other, metric)
        return self._known[metric]

    @property
    def targets(self) -> int:
        return self.of("avg_fidelity").targets


def pairs_among(results: list[Result], keys: list[list[str]]) -> list[Pair]:
    """Those with these keys whose sides share a target, in the order of the report."""
    wanted = set(map(tuple, keys))
    met = (
        Pair(one, other)
        for _, _, group in by_group(results)
        for one, other in permutations(in_order(group), 2)
        if (one.key, other.key) in wanted
    )
    return some([pair for pair in met if pair.targets])


def sides_of(pairs: list[Pair]) -> list[Result]:
    sides = {side.key: side for pair in pairs for side in (pair.one, pair.other)}
    return in_order([result for _, _, group in by_group([*sides.values()]) for result in group])


def beside(
    one: Result, other: Result | None, name: str, rival: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """Both sides' average of one sample with its CNOTs, and the difference, as data and cells."""
    fidelity, cnots = (paired(one, other or one, metric) for metric in ("avg_fidelity", "avg_cx"))
    data: dict[str, Any] = {"targets": fidelity.targets, "avg_fidelity": fidelity.own}
    data["avg_cx"] = cnots.own
    cells = {f"{name} (CNOTs)": f"{number(fidelity.own)} ({number(cnots.own, 1)})"}
    if not other:
        return data, cells
    change = fidelity.difference
    data |= {"against": other.run, "avg_verdict": verdict("avg_fidelity", change)}
    data |= {"against_avg_fidelity": fidelity.against, "against_avg_cx": cnots.against}
    cells[f"{rival} (CNOTs)"] = f"{number(fidelity.against)} ({number(cnots.against, 1)})"
    cells["Difference"] = interval_text(change, True)
    return data | interval_columns("avg_difference", change), cells


def differences(one: Labels, other: Labels, but: Sequence[str] = ()) -> list[str]:
    """Such as "epochs (2 against 1)", for each way in which their training differs."""
    found = []
    for label, word in TRAINING.items():
        values = getattr(one, label), getattr(other, label)
        if values[0] != values[1] and label not in but:
            found.append(word if None in values else f"{word} ({values[0]} against {values[1]})")
    return found
