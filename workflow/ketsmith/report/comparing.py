"""What the figures and tables that compare generators share: names, order, flags and notes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ketsmith.evaluation.labels import ADDITIONS, FOLLOWING
from ketsmith.report.prose import counted, listed, spoken
from ketsmith.report.results import LANGUAGES, Result, grouped, pooled, some, unseen

BOOTSTRAP = "Intervals are 95% bootstrap intervals over targets."
OVER_SEEDS = (
    "Runs that differ only in their seed are pooled, and have Student's interval over targets and "
    "seeds."
)
UNSEEN = "Targets that a generator met in training, as a state or as a prompt, are left out."
# Labels that are part of the method, or that say which targets are meant.
_UNSPOKEN = {"run", "method", "generator", "qubits", "base", "model", "published_as", "recipe"}
_UNSPOKEN |= {"pretrained", *ADDITIONS}
_UNSPOKEN |= {"control", "size", "drawn_like", "target_set", "targets", "repeats", "task"}
# These are told on all targets, so that a run keeps its name from one panel to the next.
_EVERYWHERE = ("cnot_price", "tries", "beam_width")
_SELF_EXPLAINING = ("circuits", "dataset", "prompt", "tokens", "decoding", "precision", "decay")
OUTSIDE, FREE = "†", "‡"
MARKS = {OUTSIDE: "can break the dataset's rules", FREE: "has finer angles"}


def _word(name: str, value: Any) -> str:
    if name == "language":
        return LANGUAGES[value]
    if name == "cnot_price":
        return f"CNOT price {value:g}"
    if name == "tries":
        return f"{value} tries" if value > 1 else ""
    return str(value) if name in _SELF_EXPLAINING else f"{name.replace('_', ' ')} {value}"


def beside_sweep(setting: str, result: Result, among: list[Result]) -> list[str]:
    """Labels that usually follow a setting, as alpha follows the rank, but vary apart from it."""
    kin = [r for r in among if r.but_for(setting, "seed") == result.but_for(setting, "seed")]
    values = len({getattr(r, setting) for r in kin})
    return [
        name
        for name in FOLLOWING.get(setting, ())
        if len({(getattr(r, setting), getattr(r, name)) for r in kin}) > values
    ]


def _varies(name: str, results: list[Result]) -> bool:
    values = {getattr(result, name) for result in results}
    # Elsewhere, None means that the setting does not apply.
    return len(values if name in ("eval_records", "cnot_price") else values - {None}) > 1


def method_of(result: Result, among: list[Result], but_for: str | None = None) -> str:
    """A result's method, with whatever sets it apart from others of that method on its targets."""
    key = ("qubits", "target_set", "tries")  # the tries are told, and so set runs apart
    kin = [o for o in among if o.method_but_for(but_for) == result.method_but_for(but_for)]
    alike = [other for other in kin if other.pick(*key) == result.pick(*key)]
    silent = set(_UNSPOKEN)
    if but_for:
        silent |= {but_for, *FOLLOWING.get(but_for, ())} - {*beside_sweep(but_for, result, among)}
    names = [name for name in result.columns() if name not in silent]
    differing = [name for name in names if _varies(name, kin if name in _EVERYWHERE else alike)]
    # The study's own epochs go by qubits. Unspoken, they let a run keep its name on all of those.
    if "epochs" in differing and [r for r in alike if "-epochs" not in r.run] == [result]:
        differing.remove("epochs")
    if result.examples is not None and "examples" not in (*differing, but_for):
        differing.append("examples")
    words = (
        _word(name, value) for name, value in result.pick(*differing).items() if value is not None
    )
    return ", ".join([result.method_but_for(but_for), *filter(None, words)])


def intervals_note(results: list[Result]) -> str:
    return f"{BOOTSTRAP} {OVER_SEEDS}" if any(result.seeds for result in results) else BOOTSTRAP


def simulator_note(results: list[Result]) -> list[str]:
    aided = dict.fromkeys(spoken(r) for r in results if r.draws["simulator_calls"].any())
    if not aided:
        return []
    models = any(result.recipe for result in results)
    unaided = " A language model has no such help." if models else ""
    return [f"Simulated overlaps with the target guide {listed(aided)}.{unaided}"]


def notes_for(results: list[Result]) -> list[str]:
    """On the intervals, and on any generator that has a simulator's help."""
    return [intervals_note(results), *simulator_note(results)]


def by_group(results: list[Result]) -> Iterator[tuple[str, int, list[Result]]]:
    """The results on each set of targets, with its name and qubits."""
    order = list(dict.fromkeys(result.target_set for result in results))
    ordered = sorted(results, key=lambda r: (order.index(r.target_set), r.qubits))
    groups = grouped(ordered, lambda result: result.targets_key)
    return ((target_set, qubits, group) for (target_set, qubits, _), group in groups.items())


def share_outside(draws: pd.DataFrame) -> float:
    """Of the valid samples. It is 0 if there are none."""
    return float((1 - draws["within_rules"]).dropna().sum() / max(draws["within_rules"].count(), 1))


def broken_rules(result: Result) -> list[str]:
    reasons = result.scores["broken_rules"].dropna().unique()
    return sorted({rule for reason in reasons for rule in reason.split(", ") if rule})


def marks(runs: list[Result]) -> str:
    """For the name that these results share."""
    outside = any(share_outside(result.draws) for result in runs)
    found = OUTSIDE * outside + FREE * any(run.look.free_angles for run in runs)
    return f" {found}" if found else ""


def flag_notes(results: list[Result]) -> list[str]:
    outside, notes = grouped((r for r in results if share_outside(r.draws)), spoken), []
    for name, runs in outside.items():
        rules = sorted({rule for result in runs for rule in broken_rules(result)}) or ["circuits"]
        notes.append(
            f"Up to {max(share_outside(result.draws) for result in runs):.1%} of the valid samples "
            f"from {name} break the dataset's rules on {listed(rules)}, on "
            f"{counted(sorted({result.qubits for result in runs}), 'qubit')}."
        )
    notes = [f"{OUTSIDE} {' '.join(notes)}"] if notes else []
    if free := dict.fromkeys(spoken(result) for result in results if result.look.free_angles):
        notes.append(f"{FREE} Other angles than the dataset's few are open to {listed(free)}.")
    return notes


def in_order(results: list[Result]) -> list[Result]:
    return sorted(results, key=lambda r: (r.look.place, r.cnot_price or 0))


def labels_of(results: list[Result]) -> dict[str, str]:
    """By each result's key: its name, with the flags of all the results of that name."""
    named = grouped(results, lambda result: method_of(result, results))
    labelled = ((name + marks(runs), runs) for name, runs in named.items())
    return {result.key: label for label, runs in labelled for result in runs}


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
