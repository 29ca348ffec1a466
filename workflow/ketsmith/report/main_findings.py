"""The few paired results that the report opens with. Rules choose them, and never their outcome."""

from collections import Counter

from ketsmith.report.comparing import method_of
from ketsmith.report.pairing import Pair
from ketsmith.report.prose import amount, counted, listed, set_name, spoken
from ketsmith.report.results import Result, grouped

STANDING = {1: "ahead of", -1: "behind", 0: "not clearly different from"}
UNTRAINED = "which needs a simulator but no training"
# The rivals that the thesis's recipe, our recipes and any other generator meet.
YARDSTICKS = {
    "thesis": {"constant": "which ignores its target"},
    "ours": {"product": "which does not entangle", "fitted": UNTRAINED},
    "other": {"beam": UNTRAINED},
}


def _kind(result: Result) -> str:
    return "ours" if result.is_ours else "thesis" if result.recipe else "other"


def _name(result: Result, among: list[Result]) -> str:
    return spoken(result, method_of(result, among))


def _score(pair: Pair, side: str) -> str:
    fidelity, cnots = pair.of("avg_fidelity"), pair.of("avg_cx")
    cost = getattr(cnots, side) if cnots.targets else 0
    return amount(getattr(fidelity, side)) + f" with {cost:.1f} CNOTs" * bool(cost)


def _paragraph(pairs: list[Pair], among: list[Result], glosses: dict[str, str]) -> str:
    """Of one result against its rivals."""
    one, rivals = pairs[0].one, [_name(pair.other, among) for pair in pairs]
    standings = (STANDING[pair.of("avg_fidelity").difference.sign] for pair in pairs)
    whose = {"ours": "our language model ", "thesis": "the language model "}.get(_kind(one), "")
    scale = [one.model] if one.model else []
    scale += [counted([one.size], "training record")] if isinstance(one.size, int) else []
    scale += [counted([len(one.seeds)], "seed")] if one.seeds else []
    scale += [counted([pairs[0].targets], f"{set_name(one)} target")]
    aided = ", with a simulator's help" * bool(one.draws["simulator_calls"].any())
    sentences = [
        f"On {counted([one.qubits], 'qubit')}, {whose}{_name(one, among)} is "
        f"{listed(f'{word} {rival}' for word, rival in zip(standings, rivals, strict=True))}.",
        f"One sample averages {_score(pairs[0], 'own')}{aided} ({', '.join(scale)}).",
    ]
    for pair, rival in zip(pairs, rivals, strict=True):
        gloss = f", {glosses[pair.other.generator]}," if pair.other.generator in glosses else ""
        sentences.append(f"{rival[0].upper()}{rival[1:]}{gloss} has {_score(pair, 'against')}.")
    if _kind(one) == "thesis":
        sentences.append(f"Chance is {2.0**-one.qubits:g}.")
    return " ".join(sentences)


def _at_one_price(pair: Pair) -> bool:
    return pair.one.cnot_price is not None and pair.one.cnot_price == pair.other.cnot_price


def _hardest(pairs: list[Pair]) -> list[Pair]:
    """Those on the most qubits, in the first of their target sets."""
    first_set = [pair for pair in pairs if pair.one.target_set == pairs[0].one.target_set]
    most = max(first_set, key=lambda pair: pair.one.qubits).one
    return [pair for pair in pairs if pair.one is most]


def usual_findings(pairs: list[Pair], among: list[Result]) -> list[str]:
    """Of each kind of generator, the one that shares its price on CNOTs with a rival, or else the
    one that was run most widely."""
    names = {result.key: method_of(result, among) for result in among}
    runs, findings = Counter(names.values()), []
    for kind, glosses in YARDSTICKS.items():
        own = [pair for pair in pairs if _kind(pair.one) == kind]
        met = [pair for pair in own if pair.other.generator in glosses]
        if not (met := met or [pair for pair in own if pair.other.look.guide_line]):
            continue
        main = max(met, key=lambda pair: (_at_one_price(pair), runs[names[pair.one.key]]))
        hardest = _hardest([pair for pair in met if names[pair.one.key] == names[main.one.key]])
        hardest.sort(key=lambda pair: pair.of("avg_fidelity").against)
        rivals = grouped(hardest, lambda pair: pair.other.generator).values()
        findings.append(_paragraph([max(r, key=_at_one_price) for r in rivals], among, glosses))
    return findings


def chosen_findings(pairs: list[Pair], among: list[Result]) -> list[str]:
    series = grouped(pairs, lambda p: (method_of(p.one, among), method_of(p.other, among)))
    return [_paragraph(_hardest(each)[:1], among, {}) for each in series.values()]
