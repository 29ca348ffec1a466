"""Paired differences, and the findings that they allow."""

from collections import defaultdict

from ketsmith.evaluation.statistics import Interval, bootstrap, paired_differences
from ketsmith.report.comparing import (
    BOOTSTRAP,
    SET_NAMES,
    UNSEEN,
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
)
from ketsmith.report.published import MODEL, published
from ketsmith.report.results import Result, some, unseen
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
        if r.generator == "product" and r.target_set == "validation" and 2 <= r.qubits <= 4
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


def tabulate(results: list[Result]) -> Table:
    results = unseen(results)
    table = Table(
        [], [], [f"{BOOTSTRAP} A difference is undecided if its interval holds 0.", UNSEEN]
    )
    claims = defaultdict(list)
    for (target_set, qubits), group in by_group(results).items():
        if target_set == "named":
            continue
        references = [r for r in group if r.role == "reference" or r.recipe == "thesis"]
        for result in (r for r in group if r.role == "contender"):
            for other in (reference for reference in references if reference is not result):
                best = result.draws["max_fidelity"]
                differences = paired_differences(best, other.draws["max_fidelity"])
                interval, name = bootstrap(differences), method_of(result, group)
                data = {
                    "against": other.run,
                    "targets": len(differences),
                    "verdict": verdict(interval),
                }
                table.data.append(
                    identity(result) | data | interval_columns("difference", interval)
                )
                table.shown.append(
                    {
                        "Generator": name,
                        "Against": method_of(other, group),
                        "Qubits": str(qubits),
                        "Targets": f"{len(differences)} {target_set}",
                        "Difference": interval_text(interval, signed=True),
                        "Verdict": verdict(interval),
                    }
                )
                if other.generator == "product" and target_set in SET_NAMES:
                    claims[name, target_set, result.samples].append(
                        f"{best.mean():.3f} on {qubits} qubits ({verdict(interval)}: "
                        f"{interval_text(interval, True)})"
                    )
    some(table.data)
    findings = [
        f"{name}: best of {samples} on {SET_NAMES[target_set]} targets, paired "
        f"with the best product state, is {'; '.join(parts)}."
        for (name, target_set, samples), parts in claims.items()
    ]
    return table._replace(findings=product_finding(results) + findings)
