"""The runs of a swept setting, as curves along it."""

from collections import defaultdict

from ketsmith.report.comparing import beside_sweep, method_of
from ketsmith.report.results import Result, pooled, some, unseen


def curves_of(results: list[Result], setting: str) -> list[tuple[str, list[Result]]]:
    """The results that differ in nothing else, under their name and in the order of its values."""
    results, curves = some(unseen(pooled(results))), defaultdict(list)
    for result in results:
        apart = result.pick(*beside_sweep(setting, result, results)).values()
        curves[*result.but_for(setting, "seed"), *apart].append(result)
    for curve in curves.values():
        if not any(isinstance(getattr(result, setting), str) for result in curve):
            curve.sort(key=lambda result: getattr(result, setting))
    return [(method_of(curve[0], results, setting), curve) for curve in curves.values()]
