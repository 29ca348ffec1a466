"""The few paired results that the report opens with. Rules choose them, and never their outcome."""

from collections import Counter

import pandas as pd

from ketsmith.report.comparing import method_of
from ketsmith.report.pairing import Pair
from ketsmith.report.prose import SET_NAMES, amount, counted, listed, set_name, spoken
from ketsmith.report.results import Result, grouped
from ketsmith.variant import THESIS_TASK

STANDING = {1: "ahead of", -1: "behind", 0: "not clearly different from"}
# The rivals that our recipes, the thesis's and any other generator meet.
YARDSTICKS = {
    "ours": {
        "product": "which does not entangle",
        "fitted": "which needs a simulator but no training",
    },
    "thesis": {"constant": "which ignores its target"},
    "other": {"beam": "which is untrained"},
}


def _kind(result: Result) -> str:
    return "ours" if result.is_ours else "thesis" if result.recipe else "other"


def _sign(pair: Pair) -> int:
    return pair.of("avg_fidelity").difference.sign


def _shared(pair: Pair) -> pd.Index:
    one, other = (side.draws.index.unique("target_id") for side in (pair.one, pair.other))
    return one.intersection(other)


def _score(result: Result, targets: pd.Index) -> str:
    means = result.draws.loc[targets].groupby("target_id").mean().mean()
    if not means["valid"]:
        return "0, with no valid circuit"
    return amount(means["avg_fidelity"]) + f" with {means['avg_cx']:.1f} CNOTs" * bool(
        means["avg_cx"]
    )


def _scale(one: Result, targets: int) -> str:
    task = f" {one.task}" * (one.task != THESIS_TASK)
    facts = [one.model] if one.model else []
    facts += [counted([one.size], "record")] if isinstance(one.size, int) else []
    facts += [counted([one.epochs], "epoch")] if one.epochs else []
    facts += [counted([len(one.seeds)], "seed")] if one.seeds else []
    return ", ".join([*facts, counted([targets], f"{set_name(one)}{task} target")])


def _rivals_score(pair: Pair, stated: pd.Index) -> str:
    """With both sides' own means, wherever the targets are not just the `stated` ones."""
    shared, other = _shared(pair), pair.other
    score = _score(other, shared)
    if not shared.equals(stated):
        return f"{score} on the {len(shared)} shared targets, against {_score(pair.one, shared)}"
    if other.target_count > len(shared):
        whole = amount(other.draws["avg_fidelity"].mean())
        return f"{score} on those targets, and {whole} on all {other.target_count}"
    return score


def _paragraph(pairs: list[Pair], among: list[Result], glosses: dict[str, str]) -> str:
    """Of one result against its rivals."""
    one, stated = pairs[0].one, _shared(pairs[0])
    name, *rivals = (spoken(r, method_of(r, among)) for r in (one, *(p.other for p in pairs)))
    if one.recipe:
        name = f"{'our' if one.is_ours and one.look.trains else 'the'} language model {name}"
    standings = (f"{STANDING[_sign(p)]} {rival}" for p, rival in zip(pairs, rivals, strict=True))
    sentences = [f"On {counted([one.qubits], 'qubit')}, {name} is {listed(standings)}."]
    if not one.recipe and one.draws["simulator_calls"].any():
        sentences.append("It is no language model, and uses a simulator.")
    sentences.append(f"Its mean fidelity is {_score(one, stated)} ({_scale(one, len(stated))}).")
    for pair, rival in zip(pairs, rivals, strict=True):
        gloss = f", {glosses[pair.other.generator]}" if pair.other.generator in glosses else ""
        sentences.append(f"For {rival}{gloss}, it is {_rivals_score(pair, stated)}.")
    if _kind(one) == "thesis" and one.task == THESIS_TASK:
        sentences.append(f"Chance is {2.0**-one.qubits:g}.")
    return " ".join(sentences)


def _answer(pairs: list[Pair]) -> str:
    """To the question whether a language model can write the circuit."""
    signs = {pair.other.generator: _sign(pair) for pair in pairs}
    if "product" not in signs:
        return ""
    if signs["product"] < 1:
        return "Not clearly better than a circuit with no CNOT. "
    return "Yes, but a search does better. " if signs.get("fitted") == -1 else "Yes. "


def _at_one_price(pair: Pair) -> bool:
    return pair.one.cnot_price is not None and pair.one.cnot_price == pair.other.cnot_price


def _strength(pair: Pair) -> tuple[bool, float]:
    """Of several variants of a rival, the fair one, or else the one that works hardest."""
    return _at_one_price(pair), pair.other.draws["simulator_calls"].mean()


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
        rivals = grouped(hardest, lambda pair: pair.other.generator)
        told = [
            max(rivals[name], key=_strength) for name in {**glosses, **rivals} if name in rivals
        ]
        findings.append(_answer(told) * (kind == "ours") + _paragraph(told, among, glosses))
    return findings


def chosen_findings(pairs: list[Pair], among: list[Result]) -> list[str]:
    """One for each pair and target set. The user's own targets come first."""
    series = grouped(
        sorted(pairs, key=lambda pair: pair.one.target_set in SET_NAMES),
        lambda p: (method_of(p.one, among), method_of(p.other, among), p.one.target_set),
    )
    return [_paragraph(_hardest(each)[:1], among, {}) for each in series.values()]
