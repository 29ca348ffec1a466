"""Who is ahead, in the words of the report and of the manual."""

from collections.abc import Iterable
from typing import NamedTuple

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.prose import counted
from ketsmith.report.results import grouped

# For each verdict on fidelity: a verb, its preposition, and the same as it would follow "is".
_LEADS = {
    "better": ("is ahead", " of", "ahead of"),
    "worse": ("is behind", "", "behind"),
    "undecided": ("shows no clear difference", " from", "not clearly different from"),
}
CNOTS = {"more": "more CNOTs", "fewer": "fewer CNOTs", "undecided": "no clear difference in CNOTs"}


class Outcome(NamedTuple):
    verdict: str
    qubits: int
    targets: int


def verdict(metric: str, difference: Interval) -> str:
    above, below = ("more", "fewer") if metric.endswith("cx") else ("better", "worse")
    return {1: above, -1: below, 0: "undecided"}[difference.sign]


def _on_qubits(outcomes: list[Outcome]) -> str:
    """Few targets can hide a large difference, so an undecided verdict says how many there were,
    as in "on 2 and 3 qubits (5 targets each)"."""
    verdicts, qubits, targets = zip(*outcomes, strict=True)
    where = f"on {counted(qubits, 'qubit')}"
    if verdicts[0] != "undecided":
        return where
    if len(set(targets)) > 1:
        return f"{where} ({counted(targets, 'target')})"
    return f"{where} ({counted(targets[:1], 'target')}{' each' * (len(targets) > 1)})"


def places_of(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """For each verdict, the qubit counts that have it."""
    groups = grouped(outcomes, lambda outcome: outcome.verdict)
    return {found: _on_qubits(group) for found, group in groups.items()}


def leads(outcomes: Iterable[Outcome], rival: str = "") -> str:
    """Such as "is ahead of beam search on 2 and 3 qubits, and is behind on 4 qubits"."""
    parts: list[str] = []
    for found, where in places_of(outcomes).items():
        verb, preposition, _ = _LEADS[found]
        whom = f"{preposition} {rival}" if rival and not parts else ""
        parts.append(f"{verb}{whom} {where}")
    return ", and ".join(parts)


def standing(outcomes: Iterable[Outcome], rival: str) -> str:
    """Such as "ahead of beam search on 2 and 3 qubits, and behind it on 4 qubits"."""
    parts: list[str] = []
    for found, where in places_of(outcomes).items():
        parts.append(f"{_LEADS[found][2]} {'it' if parts else rival} {where}")
    return ", and ".join(parts)
