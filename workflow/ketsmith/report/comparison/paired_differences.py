"""Paired differences, and the findings that they allow."""

from itertools import permutations

from ketsmith.report.comparing import (
    UNSEEN,
    by_group,
    identity,
    interval_columns,
    interval_text,
    intervals_note,
)
from ketsmith.report.comparison.pair_findings import (
    chosen_findings,
    product_finding,
    usual_findings,
)
from ketsmith.report.flags import flag_notes
from ketsmith.report.method_names import in_order, labels_of
from ketsmith.report.pairing import Pair, verdict
from ketsmith.report.prose import set_name
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import Table

TITLE = "Paired differences"
CAPTION = (
    "One generator's fidelity and CNOTs less another's, target by target: for the best circuit, "
    "and for the average of one sample."
)
# Each metric's prefix in the CSV, its heading, and its places.
COLUMNS = {
    "max_fidelity": ("", "Best: fidelity", 3),
    "best_cx": ("best_cx_", "Best: CNOTs", 2),
    "avg_fidelity": ("avg_", "Average: fidelity", 3),
    "avg_cx": ("avg_cx_", "Average: CNOTs", 2),
}
STARS = (
    "A star marks an interval that excludes 0. Only such a difference counts as a win or a loss."
)


def tabulate(results: list[Result], pairs: list[list[str]], chosen: bool) -> Table:
    """`pairs` hold keys. The findings tell of all that the user has `chosen`, and otherwise of
    the main ones."""
    results, wanted = unseen(pooled(results)), set(map(tuple, pairs))
    met = [
        Pair(one, other)
        for _, _, group in by_group(results)
        for one, other in permutations(in_order(group), 2)
        if (one.key, other.key) in wanted
    ]
    met = some([pair for pair in met if pair.targets])
    keys = {side.key for pair in met for side in (pair.one, pair.other)}
    drawn = in_order([result for result in results if result.key in keys])
    labels = labels_of(results)
    table = Table([], [], [intervals_note(drawn), STARS, UNSEEN, *flag_notes(drawn)], drawn=drawn)
    for pair in met:
        one, other = pair.one, pair.other
        data = {"against": other.run, "against_method": other.method, "targets": pair.targets}
        shown = {
            "Generator": labels[one.key],
            "Against": labels[other.key],
            "Qubits": str(one.qubits),
            "Targets": f"{pair.targets} {set_name(one)}",
        }
        for metric, (prefix, heading, places) in COLUMNS.items():
            own, against, difference, _ = pair.by_metric[metric]
            data |= {f"{prefix}verdict": verdict(metric, difference)}
            data |= interval_columns(f"{prefix}difference", difference)
            data |= {metric: own, f"against_{metric}": against}
            shown[heading] = interval_text(difference, True, places) + " *" * abs(difference.sign)
        table.data.append(identity(one) | data)
        table.shown.append(shown)
    findings = (chosen_findings if chosen else usual_findings)(met, results)
    return table._replace(findings=product_finding(drawn) + findings)
