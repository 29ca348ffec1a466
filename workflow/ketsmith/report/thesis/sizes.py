"""Runs that differ in the size of their dataset."""

from collections import defaultdict

from ketsmith.report.results import Result


def records_of(result: Result) -> int:
    return int(result.size or 0)


def size_curves(results: list[Result]) -> list[list[Result]]:
    """Each from the smallest size up. The epochs may follow the size, to keep the steps equal."""
    groups, curves = defaultdict(list), defaultdict(list)
    for result in results:
        if isinstance(result.size, int):
            groups[result.but_for("size", "seed", "epochs")].append(result)
    for key, group in groups.items():
        crossed = len({result.size for result in group}) < len(group)
        for result in sorted(group, key=records_of):
            curves[key, result.epochs if crossed else None].append(result)
    return list(curves.values())


def has_equal_steps(curve: list[Result]) -> bool:
    """A recipe without epochs is told its steps, which do not vary within a curve."""
    passed = [records_of(result) * (result.epochs or 0) for result in curve]
    return max(passed) <= 1.01 * min(passed)
