"""Paired differences, and the findings that they allow."""

from collections import defaultdict
from itertools import permutations
from typing import NamedTuple

from ketsmith.evaluation.labels import Labels
from ketsmith.report.comparing import (
    UNSEEN,
    by_group,
    flag_notes,
    in_order,
    intervals_note,
    labels_of,
    method_of,
)
from ketsmith.report.pairing import CNOTS_OF, Pair, differences
from ketsmith.report.prose import amount, counted, listed, set_name, spoken, with_interval
from ketsmith.report.published import MODEL, headline, is_like_published
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import Table, identity, interval_columns, interval_text
from ketsmith.report.verdicts import CNOTS, leads, places_of, verdict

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
# The findings set every contender against these. The product state is the least that one circuit
# should do, so it meets one sample. Beam search picks its best with a simulator, so meets the best.
YARDSTICKS = {"product": "avg_fidelity", "beam": "max_fidelity"}
STARS = (
    "A star marks an interval that excludes 0. Only such a difference counts as a win or a loss."
)


def _answer(result: Labels, metric: str, name: str) -> str:
    if result.samples == 1:
        return name if result.look.names_its_circuit else f"the circuit from {name}"
    best = f"the best of {result.samples} samples"
    return f"{best if metric == 'max_fidelity' else 'one sample'} from {name}"


def confounds(one: Labels, other: Labels) -> str:
    """Two recipes differ in many things at once, which a reader must be told."""
    if not (one.recipe and other.recipe and one.recipe != other.recipe):
        return ""
    first, second = one.look, other.look
    if not (first.trains and second.trains):
        differing = [word for word in differences(one, other) if "against" in word]
        return f" Besides training, the two differ in {listed(differing)}." if differing else ""
    differing = differences(one, other) + ["loss"] * (first.own_loss != second.own_loss)
    if len(differing) < 2:
        return ""
    return f" The two differ in {listed(differing)}, so this does not show which of those matters."


class Series(NamedTuple):
    """One generator against another on one set of targets, with a pair for each qubit count."""

    name: str
    rival: str
    pairs: list[Pair]

    @property
    def one(self) -> Result:
        return self.pairs[0].one

    @property
    def other(self) -> Result:
        return self.pairs[0].other

    def outcome(self, metric: str, rival: str = "") -> str:
        """Who leads, and with how many CNOTs. That some are more than none goes without saying."""
        lead, cnots = leads([pair.outcome(metric) for pair in self.pairs], rival), CNOTS_OF[metric]
        valid = [pair for pair in self.pairs if pair.by_metric[cnots].targets]
        if not any(pair.by_metric[cnots].against for pair in valid):
            return lead
        places = places_of(pair.outcome(cnots) for pair in valid)
        told = len(places) > 1 or "undecided" in places
        costs = (CNOTS[found] + f" {where}" * told for found, where in places.items())
        return f"{lead}, with {listed(costs)}"

    def values(self, metric: str, side: str) -> str:
        fidelities, cnots = (
            [getattr(pair.by_metric[column], side) for pair in self.pairs]
            for column in (metric, CNOTS_OF[metric])
        )
        cost = f"{listed(amount(cx, 1) for cx in cnots)} CNOTs" if any(cnots) else "no CNOT"
        any_valid = any(pair.by_metric[CNOTS_OF[metric]].targets for pair in self.pairs)
        return listed(map(amount, fidelities)) + f" with {cost}" * any_valid

    def told(self, metric: str) -> str:
        """The outcome, and then both sides' fidelity and CNOTs."""
        one, other, pairs = self.one, self.other, self.pairs
        subject = _answer(one, metric, self.name)
        rival = _answer(other, metric, self.rival) if other.samples > 1 else self.rival
        counts = [pair.targets for pair in pairs]
        targets = counted(counts if len(set(counts)) > 1 else counts[:1], f"{set_name(one)} target")
        sizes = f" of {counted((p.one.qubits for p in pairs), 'qubit')}" * (len(pairs) > 1)
        gaps = listed(with_interval(pair.by_metric[metric].difference) for pair in pairs)
        freer = one.look.free_angles and not other.look.free_angles
        angles = " Unlike its rival, it may use other angles than the dataset's." * freer
        gap = "The differences are" if len(pairs) > 1 else "The difference is"
        return (
            f"{subject[0].upper()}{subject[1:]} {self.outcome(metric, rival)}. "
            f"On {targets}{sizes}, its mean fidelity is {self.values(metric, 'own')}, against "
            f"{self.values(metric, 'against')}. {gap} {gaps}.{angles}"
        )


def _series(pairs: list[Pair], among: list[Result]) -> list[Series]:
    names = {result.key: spoken(result, method_of(result, among)) for result in among}
    groups = defaultdict(list)
    for pair in pairs:
        sides = [(names[side.key], side.samples) for side in (pair.one, pair.other)]
        family = pair.one.target_set, pair.one.circuits
        groups[*sides, family].append(pair)
    return [Series(one[0], other[0], group) for (one, other, _), group in groups.items()]


def _in_full(metric: str, first: Series, *further: Series) -> list[str]:
    sentences = [first.told(metric)]
    sentences += [f"On {set_name(s.one)} targets, it {s.outcome(metric)}." for s in further]
    if metric == "avg_fidelity" and first.one.samples > 1:
        best = f"The best of {first.one.samples} samples on {set_name(first.one)} targets"
        sentences.append(f"{best} {first.outcome('max_fidelity')}.")
    return sentences


def _against(rival: str, metric: str, variants: list[list[Series]]) -> list[str]:
    """In full for the first variant, and for any whose price on CNOTs the rival has too. For the
    others, the table has the numbers."""
    paragraphs: list[list[str]] = []
    for variant in variants:
        if not (met := [series for series in variant if series.other.generator == rival]):
            continue
        alike = [s for s in met if s.one.cnot_price == s.other.cnot_price is not None]
        first, *further = (series for series in met if series.rival == (alike or met)[0].rival)
        if alike or not paragraphs:
            paragraphs.append(_in_full(metric, first, *further))
        else:
            outcome = first.outcome(metric, first.rival)
            paragraphs[0].append(f"On {set_name(first.one)} targets, {first.name} {outcome}.")
    return [" ".join(sentences) for sentences in paragraphs]


def usual_findings(pairs: list[Pair], among: list[Result]) -> list[str]:
    """For each generator, a paragraph on each yardstick, and one on its teacher if it has one.
    Then comes each recipe against the thesis's."""
    methods: dict[str, dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for series in (every := _series(pairs, among)):
        methods[series.one.method][series.name].append(series)
    findings: list[str] = []
    for named in methods.values():
        # The main variant is the one that was run most widely, never the one that did best.
        variants = sorted(named.values(), key=lambda each: -sum(len(s.pairs) for s in each))
        for rival, metric in YARDSTICKS.items():
            findings += _against(rival, metric, variants)
        if teacher := variants[0][0].one.look.teacher:
            findings += _against(teacher, "avg_fidelity", variants)
    recipes: dict[str, Series] = {}
    for series in every:
        if series.other.recipe and not series.other.is_ours and series.one.is_ours:
            recipes.setdefault(series.one.method, series)
    return findings + [s.told("avg_fidelity") + confounds(s.one, s.other) for s in recipes.values()]


def chosen_findings(pairs: list[Pair], among: list[Result]) -> list[str]:
    findings = []
    for series in _series(pairs, among):
        text = series.told("max_fidelity")
        if max(series.one.samples, series.other.samples) > 1:
            text += f" By the average of one sample, it {series.outcome('avg_fidelity')}."
        findings.append(text + confounds(series.one, series.other))
    return findings


def product_finding(results: list[Result]) -> list[str]:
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
        table.add(identity(one) | data, shown)
    findings = (chosen_findings if chosen else usual_findings)(met, results)
    return table._replace(findings=product_finding(drawn) + findings)
