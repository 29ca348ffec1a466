"""Paired differences in sentences. Each function takes one pair for each qubit count."""

from collections import defaultdict
from collections.abc import Sequence

from ketsmith.evaluation.labels import Labels
from ketsmith.report.flags import has_free_angles
from ketsmith.report.pairing import Pair
from ketsmith.report.prose import amount, counted, listed, on_qubits, set_name, with_interval

CNOTS_OF = {"max_fidelity": "best_cx", "avg_fidelity": "avg_cx"}
# What may set two models' training apart, by its label.
TRAINING = {
    "base": "base model",
    "dataset": "data",
    "epochs": "epochs",
    "prompt": "prompt",
    "tokens": "tokens",
    "rank": "rank",
    "learning_rate": "learning rate",
    "batch_size": "batch size",
}
_LEADS = {1: ("is ahead", "of"), -1: ("is behind", ""), 0: ("shows no clear difference", "from")}
_CNOTS = {1: "more CNOTs", -1: "fewer CNOTs", 0: "no clear difference in CNOTs"}


def _by_sign(pairs: Sequence[Pair], metric: str) -> dict[int, str]:
    """For each outcome, the qubit counts that have it."""
    groups = defaultdict(list)
    for pair in pairs:
        paired = pair.by_metric[metric]
        groups[paired.difference.sign].append((pair.one.qubits, paired.targets))
    return {sign: on_qubits(sizes, undecided=not sign) for sign, sizes in groups.items()}


def leads(pairs: Sequence[Pair], metric: str, rival: str = "") -> str:
    """Such as "is ahead of beam search on 2 and 3 qubits, and is behind on 4 qubits"."""
    parts: list[str] = []
    for sign, where in _by_sign(pairs, metric).items():
        words = [*_LEADS[sign], rival] if rival and not parts else [_LEADS[sign][0]]
        parts.append(" ".join(filter(None, [*words, where])))
    return ", and ".join(parts)


def costs(pairs: Sequence[Pair], metric: str) -> str:
    """Such as ", with more CNOTs". That some are more than none goes without saying."""
    pairs = [pair for pair in pairs if pair.by_metric[CNOTS_OF[metric]].targets]
    if not any(pair.by_metric[CNOTS_OF[metric]].against for pair in pairs):
        return ""
    groups = _by_sign(pairs, CNOTS_OF[metric])
    parts = (
        _CNOTS[sign] + f" {where}" * (len(groups) > 1 or not sign) for sign, where in groups.items()
    )
    return f", with {listed(parts)}"


def _answer(result: Labels, metric: str, name: str) -> str:
    if result.samples == 1:
        return f"the circuit from {name}" if result.generator != "product" else name
    best = f"the best of {result.samples} samples"
    return f"{best if metric == 'max_fidelity' else 'one sample'} from {name}"


def _values(pairs: Sequence[Pair], metric: str, side: str) -> str:
    fidelities, cnots = (
        [getattr(pair.by_metric[column], side) for pair in pairs]
        for column in (metric, CNOTS_OF[metric])
    )
    cost = f"{listed(amount(cx, 1) for cx in cnots)} CNOTs" if any(cnots) else "no CNOT"
    any_valid = any(pair.by_metric[CNOTS_OF[metric]].targets for pair in pairs)
    return listed(map(amount, fidelities)) + f" with {cost}" * any_valid


def contrast(pairs: Sequence[Pair], metric: str, name: str, rival: str) -> str:
    """Who leads, and then both sides' fidelity and CNOTs."""
    one, other = pairs[0].one, pairs[0].other
    subject = _answer(one, metric, name)
    rival = _answer(other, metric, rival) if other.samples > 1 else rival
    counts = [pair.targets for pair in pairs]
    targets = counted(counts if len(set(counts)) > 1 else counts[:1], f"{set_name(one)} target")
    sizes = f" of {counted((p.one.qubits for p in pairs), 'qubit')}" * (len(pairs) > 1)
    gaps = listed(with_interval(pair.by_metric[metric].difference) for pair in pairs)
    lead = leads(pairs, metric, rival) + costs(pairs, metric)
    freer = has_free_angles(one) and not has_free_angles(other)
    angles = " Unlike its rival, it may use other angles than the dataset's." * freer
    gap = "The differences are" if len(pairs) > 1 else "The difference is"
    return (
        f"{subject[0].upper()}{subject[1:]} {lead}. "
        f"On {targets}{sizes}, its mean fidelity is {_values(pairs, metric, 'own')}, against "
        f"{_values(pairs, metric, 'against')}. {gap} {gaps}.{angles}"
    )


def differences(one: Labels, other: Labels, but: Sequence[str] = ()) -> list[str]:
    """Such as "epochs (2 against 1)", for each way in which their training differs."""
    found = []
    for label, word in TRAINING.items():
        values = getattr(one, label), getattr(other, label)
        if values[0] != values[1] and label not in but:
            found.append(word if None in values else f"{word} ({values[0]} against {values[1]})")
    return found


def confounds(one: Labels, other: Labels) -> str:
    """Two recipes differ in many things at once, which a reader must be told."""
    if not (one.recipe and other.recipe and one.recipe != other.recipe):
        return ""
    if "untrained" in (one.recipe, other.recipe):
        differing = [word for word in differences(one, other) if "against" in word]
        return f" Besides training, the two differ in {listed(differing)}." if differing else ""
    differing = differences(one, other) + ["loss"] * ("fidelity" in (one.recipe, other.recipe))
    if len(differing) < 2:
        return ""
    return f" The two differ in {listed(differing)}, so this does not show which of those matters."
