"""Which paired differences open the report, and in which words."""

from collections import defaultdict
from typing import NamedTuple

from ketsmith.report.comparing import method_of
from ketsmith.report.contrasts import confounds, contrast, costs, leads
from ketsmith.report.pairing import Pair
from ketsmith.report.prose import amount, counted, listed, set_name, spoken
from ketsmith.report.published import MODEL, is_like_published, published
from ketsmith.report.results import Result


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

    def told(self, metric: str) -> str:
        return contrast(self.pairs, metric, self.name, self.rival)

    def outcome(self, metric: str, rival: str = "") -> str:
        return leads(self.pairs, metric, rival) + costs(self.pairs, metric)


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


def _against(rival: str, variants: list[list[Series]]) -> list[str]:
    """In full for the first variant, and for any whose price on CNOTs the rival has too. For the
    others, the table has the numbers.

    The product state is the least that one circuit should do, so it meets one sample. Beam search
    picks its best with a simulator, so it meets the best.
    """
    metric = "max_fidelity" if rival == "beam" else "avg_fidelity"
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
    """For each generator, a paragraph on the best product state and one on beam search. The
    fidelity recipe also meets its teacher. Then comes each recipe against the thesis's."""
    methods: dict[str, dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for series in (every := _series(pairs, among)):
        methods[series.one.method][series.name].append(series)
    findings: list[str] = []
    for named in methods.values():
        # The main variant is the one that was run most widely, never the one that did best.
        variants = sorted(named.values(), key=lambda each: -sum(len(s.pairs) for s in each))
        findings += _against("product", variants) + _against("beam", variants)
        if variants[0][0].one.recipe == "fidelity":
            findings += _against("tree", variants)
    recipes: dict[str, Series] = {}
    for series in every:
        if series.other.recipe == "thesis" and series.one.recipe not in (None, "thesis"):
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


def _published_best(qubits: int) -> float:
    item = "table 3.4" if qubits == 2 else "table 3.5"
    return published(item, qubits=qubits, setting="model", metric="max_fidelity")["value"].max()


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
    return [
        f"The best product state, with no CNOT at all, reaches a fidelity of {measured} on "
        f"validation targets of {counted(sizes, 'qubit')}. The thesis publishes "
        f"{listed(amount(_published_best(qubits)) for qubits in sizes)} for the best of 50 "
        f"circuits from {MODEL}, on other targets."
    ]
