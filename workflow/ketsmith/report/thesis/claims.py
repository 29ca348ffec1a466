"""Each of the thesis's claims, with a verdict."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from ketsmith.evaluation.labels import Labels
from ketsmith.files import Json
from ketsmith.report.comparing import UNSEEN
from ketsmith.report.prose import listed
from ketsmith.report.published import LLAMA, MODEL, SAMPLES
from ketsmith.report.results import Result, grouped, pooled, unseen
from ketsmith.report.tabulating import MISSING, Table
from ketsmith.report.thesis.claim_checks import Check
from ketsmith.report.thesis.claim_list import CLAIMS, Claim, Varied
from ketsmith.report.thesis.gate_sets import Scan, criterion, families_of, scan_of

TITLE = "Verdicts"
CAPTION = (
    "What the thesis reports or expects, by its own section numbers, and what this study finds. "
    "Training times, and what no experiment here could test, are left out."
)
FEWEST_TARGETS = 100  # as in its smallest experiment
REPRODUCED, CONTRADICTED = "reproduced", "contradicted"
INCONCLUSIVE, NOT_RUN = "inconclusive", "not run"
RULES = (
    "A claim is reproduced if every part of it was run and meets the criterion with all of its 95% "
    "interval. It is contradicted if some part fails with all of its interval, and is otherwise "
    "inconclusive. Differences are paired, target by target."
)
STRICT = (
    f"A claim about {MODEL} counts as run only with that model, the thesis's recipe, settings and "
    f"dataset sizes, and at least {FEWEST_TARGETS} targets. Our counterpart is the same experiment "
    "with another model, recipe or scale. It has no bearing on the verdict."
)
HEADINGS = {
    "section": "Section",
    "statement": "Claim",
    "verdict": "Verdict",
    "criterion": "Criterion",
    "evidence": "Evidence",
    "counterpart": "Our counterpart, which is not the thesis's experiment",
}
OPENINGS = {
    REPRODUCED: "This study reproduces",
    CONTRADICTED: "This study contradicts",
    INCONCLUSIVE: "The evidence is inconclusive on",
}


_SAMPLING = {"drawn_like": "thesis", "samples": SAMPLES}
_MODEL = {
    **{"published_as": LLAMA, "recipe": "thesis", "prompt": "full", "tokens": "base", "rank": 16},
    **{"epochs": 10, "learning_rate": 2e-4, "warmup_steps": 250, "decay": "cosine"},
    **{"loss_on": "all", "decoding": "top-p", "top_p": 0.9, "temperature": 1},
}
_SIZES, _BATCHES = {2: 25_000, 3: 75_000, 4: 100_000}, {2: 64, 3: 32, 4: 16}


def as_in_thesis(run: Labels, varied: Varied) -> bool:
    """Whether it is the thesis's own experiment, and so may settle one of its claims."""
    usual: dict[str, Any] = dict(_SAMPLING)
    if run.generator == "llm":
        if run.is_ours:
            return False
        usual |= _MODEL | {"alpha": 4 * int(run.rank or 0), "size": _SIZES.get(run.qubits)}
        usual["batch_size"] = _BATCHES.get(run.qubits)
    elif run.generator != "random":
        return False
    allowed = {name: varied.get(name, [value]) for name, value in usual.items()}
    alike = all(values is None or getattr(run, name) in values for name, values in allowed.items())
    return alike and run.targets >= FEWEST_TARGETS


def verdict_of(checks: Sequence[Check], parts: Collection[Hashable]) -> str:
    """One failed part contradicts a claim, but it takes all its `parts` to reproduce it."""
    if not checks:
        return NOT_RUN
    if any(check.holds is False for check in checks):
        return CONTRADICTED
    complete = {check.part for check in checks} >= set(parts)
    return REPRODUCED if complete and all(check.holds for check in checks) else INCONCLUSIVE


def evidence_of(checks: Sequence[Check]) -> str:
    groups = grouped(checks, lambda check: check.subject).items()
    return " ".join(f"For {name}: {'; '.join(c.text for c in group)}." for name, group in groups)


def _usable(results: list[Result], keep_seen: bool) -> list[Result]:
    """Fine-tuned models without a control, and random circuits; each on its most targets."""
    runs = [r for r in results if r.generator == "random" or r.control == "none"]
    alike = grouped(pooled(runs), lambda r: r.but_for("seed", "targets", "repeats")).values()
    most = [max(group, key=lambda r: (r.targets, len(r.seeds), r.repeats)) for group in alike]
    return most if keep_seen else unseen(most)


def _checks(claim: Claim, results: list[Result]) -> tuple[list[Check], list[Check]]:
    """Of the thesis's own experiment, and of our counterpart."""
    strict = [result for result in results if as_in_thesis(result, claim.varied)]
    ours = [result for result in results if result.generator == "random" or result not in strict]
    own = [check for check in claim.check(strict) if check.part in claim.parts]
    return own, list(claim.check(ours)) if claim.about_llama else []


def _row(claim: Claim, own: list[Check], ours: list[Check]) -> dict[str, str]:
    evidence = evidence_of(own)
    if own and {check.part for check in own} < set(claim.parts):
        evidence += " The rest was not run."
    return {
        "claim": claim.key,
        "section": claim.section,
        "statement": claim.statement,
        "criterion": claim.criterion,
        "verdict": verdict_of(own, claim.parts),
        "evidence": evidence,
        "counterpart": evidence_of(ours),
    }


def _remark(rows: list[dict[str, str]]) -> list[str]:
    judged = grouped(zip(CLAIMS, rows, strict=True), lambda pair: pair[1]["verdict"])
    sentences = [
        f"{opening} {listed(claim.topic for claim, _ in judged[verdict])}."
        for verdict, opening in OPENINGS.items()
        if verdict in judged
    ]
    return [" ".join(sentences)] if sentences else []


def _scope(rows: list[dict[str, str]], has_llama: bool) -> str:
    counts = Counter(row["verdict"] for row in rows)
    verdicts = [f"{counts[verdict]} {verdict}" for verdict in OPENINGS if counts[verdict]]
    tested = f"This study tests {len(rows) - counts[NOT_RUN]} of the thesis's {len(rows)} claims"
    tested += f": {listed(verdicts)}." if verdicts else "."
    if has_llama:
        return tested
    return (
        f"{MODEL} was not run. It needs the study “thesis”, on GPUs, so its numbers here are the "
        f"thesis's own, marked as published. {tested}"
    )


def tabulate(
    gate_sets: list[tuple[Json, Json]],
    prompts: list[Result],
    tokens: list[Result],
    decoding: list[Result],
    base_models: list[Result],
    samples: list[Result],
    ranks: list[Result],
    scaling: list[Result],
    sizes: list[Result],
    gate_constraints: list[Result],
    planned: Sequence[str] = (),
) -> Table:
    """`planned` has the published names of the models that the study runs, finished or not."""
    experiments = {"prompts": prompts, "tokens": tokens, "decoding": decoding, "samples": samples}
    experiments |= {"base_models": base_models, "ranks": ranks, "scaling": scaling, "sizes": sizes}
    experiments = {name: _usable(runs, keep_seen=False) for name, runs in experiments.items()}
    # Nearly all of these states are also training states, with other allowed gates.
    experiments["gate_constraints"] = _usable(gate_constraints, keep_seen=True)
    scans: dict[str, Scan] = {}
    for family in families_of(gate_sets).values():
        if (scan := scan_of(family)).comparable:
            scans.setdefault(family[0]["gate_set_like"], scan)

    rows, drawn = [], []
    for claim in CLAIMS:
        if claim.source == "gate_sets":
            own, ours = list(claim.check(scans)), list[Check]()
        else:
            own, ours = _checks(claim, experiments[claim.source])
        rows.append(_row(claim, own, ours))
        drawn += [result for check in own + ours for result in check.results]
    shown = [{heading: row[key] or MISSING for key, heading in HEADINGS.items()} for row in rows]
    notes = [RULES, STRICT]
    if scans:
        tried = criterion(next(iter(scans.values())))
        notes.append(f"A setting of expressibility is a way to count it. {tried}")
    if drawn:
        notes.append(f"{UNSEEN} Those with Fürrutter's gates are kept, as in the thesis.")
    return Table(
        rows, shown, notes, drawn=drawn, remarks=_remark(rows), scope=_scope(rows, LLAMA in planned)
    )
