"""What the figures and tables that compare generators share."""

from collections import defaultdict
from typing import Any

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.results import LANGUAGES, Result
from ketsmith.report.tabulating import number

BOOTSTRAP = "Intervals are 95% bootstrap intervals over targets."
SIMULATOR = (
    "The stepwise network and the best-prefix baseline consult a simulator after every gate. A "
    "language model does not."
)
UNSEEN = "Targets that a generator met in training, as a state or as a prompt, are left out."
SET_NAMES = {"validation": "validation", "haar": "Haar-random"}


def method_of(result: Result, among: list[Result], seeds: bool = True) -> str:
    """A result's method, with whatever sets it apart from others of that method in its group."""
    key = ("method", "qubits", "target_set")
    alike = [other for other in among if other.pick(*key) == result.pick(*key)]
    words = {
        "language": LANGUAGES[result.language],
        **{
            name: f"{getattr(result, name)}" for name in ("dataset", "prompt", "tokens", "decoding")
        },
        **{name: f"{name} {getattr(result, name)}" for name in ("rank", "alpha", "samples")},
        **({"seed": f"seed {result.seed}"} if seeds else {}),
    }
    differing = [word for name, word in words.items() if len({getattr(r, name) for r in alike}) > 1]
    return ", ".join([result.method, *differing])


def by_group(results: list[Result]) -> dict[tuple[str, int], list[Result]]:
    """Results on the same targets together, by target set and qubits."""
    groups = defaultdict(list)
    order = list(dict.fromkeys(result.target_set for result in results))
    for result in sorted(results, key=lambda r: (order.index(r.target_set), r.qubits)):
        groups[result.target_set, result.qubits].append(result)
    return groups


def identity(result: Result) -> dict[str, Any]:
    keys = (
        "run",
        "method",
        "model",
        "dataset",
        "qubits",
        "seed",
        "target_set",
        "samples",
        "repeats",
    )
    return result.pick(*keys)


def interval_columns(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}


def interval_text(interval: Interval, signed: bool = False) -> str:
    mean, low, high = (f"+{number(v)}" if signed and v > 0 else number(v) for v in interval)
    return f"{mean} [{low}, {high}]"
