"""Paired differences, and the findings that they allow."""

from collections import defaultdict
from itertools import permutations

from ketsmith.evaluation.statistics import Interval, over_seeds
from ketsmith.report.comparing import (
    SET_NAMES,
    UNSEEN,
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
    notes_for,
)
from ketsmith.report.published import MODEL, is_like_published, published
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import Table

TITLE = "Paired differences"
CAPTION = "Best fidelity less that of another generator, on the same targets."


def verdict(difference: Interval) -> str:
    return "better" if difference.low > 0 else "worse" if difference.high < 0 else "undecided"


def _published_best(qubits: int) -> float:
    item = "table 3.4" if qubits == 2 else "table 3.5"
    return published(item, qubits=qubits, setting="model", metric="max_fidelity")["value"].max()


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:.3f}" for value in values)


def product_finding(results: list[Result]) -> list[str]:
    products = [
        r
        for r in results
        if r.generator == "product" and is_like_published(r, samples=None) and 2 <= r.qubits <= 4
    ]
    if not products:
        return []
    sizes = [result.qubits for result in products]
    measured = _listed([result.draws["max_fidelity"].mean() for result in products])
    return [
        f"A circuit with no CNOT at all reaches {measured} on validation targets of "
        f"{', '.join(map(str, sizes))} qubits. The thesis publishes "
        f"{_listed(list(map(_published_best, sizes)))} for the best of 50 circuits from {MODEL}, "
        "on other targets."
    ]


def tabulate(results: list[Result], pairs: list[list[str]], chosen: bool) -> Table:
    """`pairs` hold keys. The findings tell of all that the user has `chosen`, and otherwise of
    those with the best product state."""
    results = unseen(pooled(results))
    notes = [notes_for(results)[0], "A difference is undecided if its interval holds 0.", UNSEEN]
    table, claims = Table([], [], notes), defaultdict(list)
    for target_set, qubits, group in by_group(results):
        for result, other in permutations(group, 2):
            best, rival = result.by_seed("max_fidelity"), other.by_seed("max_fidelity")
            shared = best.index.intersection(rival.index)
            if [result.key, other.key] not in pairs or shared.empty:
                continue
            interval = over_seeds(best, rival).within(-1, 1)
            name, against = method_of(result, results), method_of(other, results)
            data = {"against": other.run, "targets": len(shared), "verdict": verdict(interval)}
            table.data.append(identity(result) | data | interval_columns("difference", interval))
            table.shown.append(
                {
                    "Generator": name,
                    "Against": against,
                    "Qubits": str(qubits),
                    "Targets": f"{len(shared)} {target_set}",
                    "Difference": interval_text(interval, signed=True),
                    "Verdict": verdict(interval),
                }
            )
            if chosen or other.generator == "product":
                claims[name, against, SET_NAMES.get(target_set, target_set), result.samples].append(
                    f"{best.loc[shared].mean(axis=None):.3f} on {qubits} qubits "
                    f"({verdict(interval)}: {interval_text(interval, True)})"
                )
    some(table.data)
    findings = [
        f"{name}: best of {samples} on {target_set} targets, paired with {against}, is "
        f"{'; '.join(parts)}."
        for (name, against, target_set, samples), parts in claims.items()
    ]
    return table._replace(findings=product_finding(results) + findings)
