"""Paired differences, with their intervals."""

from ketsmith.evaluation.labels import Labels
from ketsmith.report.comparing import UNSEEN, flag_notes, intervals_note, labels_of
from ketsmith.report.main_findings import chosen_findings, usual_findings
from ketsmith.report.pairing import differences, pairs_among, sides_of, verdict
from ketsmith.report.prose import amount, counted, listed, set_name, spoken
from ketsmith.report.published import MODEL, headline, is_like_published
from ketsmith.report.results import Result, pooled, unseen
from ketsmith.report.tabulating import Table, identity, interval_columns, interval_text

TITLE = "Paired differences in numbers"
CAPTION = (
    "One generator's fidelity and CNOTs less another's, target by target: for the best circuit, "
    "and for the average of one sample. A star marks an interval that excludes 0."
)
# Each metric's prefix in the CSV, its heading, and its places.
COLUMNS = {
    "max_fidelity": ("", "Best: fidelity", 3),
    "best_cx": ("best_cx_", "Best: CNOTs", 2),
    "avg_fidelity": ("avg_", "Average: fidelity", 3),
    "avg_cx": ("avg_cx_", "Average: CNOTs", 2),
}


def confounds(one: Labels, other: Labels) -> str:
    """Two recipes differ in many things at once, which a reader must be told."""
    if not (one.recipe and other.recipe and one.recipe != other.recipe):
        return ""
    both = f"On {counted([one.qubits], 'qubit')}, {spoken(one)} and {spoken(other)} differ in"
    if not (one.look.trains and other.look.trains):
        differing = [word for word in differences(one, other) if "against" in word]
        return f"{both} {listed(['training', *differing])}." if differing else ""
    differing = differences(one, other) + ["loss"] * (one.look.own_loss != other.look.own_loss)
    if len(differing) < 2:
        return ""
    return f"{both} {listed(differing)}, so their pair does not show which of those matters."


def product_remark(results: list[Result]) -> list[str]:
    products = [
        r
        for r in results
        if r.generator == "product" and is_like_published(r, samples=None) and 2 <= r.qubits <= 4
    ]
    if not products:
        return []
    sizes = [result.qubits for result in products]
    measured = listed(amount(result.draws["max_fidelity"].mean()) for result in products)
    printed = listed(amount(headline(qubits, "max_fidelity")) for qubits in sizes)
    return [
        f"The best product state, with no CNOT at all, reaches a fidelity of {measured} on "
        f"validation targets of {counted(sizes, 'qubit')}. The thesis publishes {printed} for "
        f"the best of 50 circuits from {MODEL}, on other targets."
    ]


def tabulate(results: list[Result], pairs: list[list[str]], chosen: bool) -> Table:
    """The findings tell of all pairs that the user has `chosen`, and otherwise of the main ones."""
    results = unseen(pooled(results))
    met, labels = pairs_among(results, pairs), labels_of(results)
    drawn = sides_of(met)
    unlike = dict.fromkeys(filter(None, (confounds(pair.one, pair.other) for pair in met)))
    table = Table([], [], [intervals_note(drawn), UNSEEN, *flag_notes(drawn), *unlike], drawn=drawn)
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
            own, against, difference, _ = pair.of(metric)
            data |= {f"{prefix}verdict": verdict(metric, difference)}
            data |= interval_columns(f"{prefix}difference", difference)
            data |= {metric: own, f"against_{metric}": against}
            shown[heading] = interval_text(difference, True, places) + " *" * abs(difference.sign)
        table.add(identity(one) | data, shown)
    findings = (chosen_findings if chosen else usual_findings)(met, results)
    return table._replace(findings=findings, remarks=product_remark(drawn))
