"""Stage: score all the samples of one run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.data.target_file import Target, read_targets
from ketsmith.evaluation.judge import CUT_OFF, Verdict, judge
from ketsmith.evaluation.settings import Rules
from ketsmith.files import read_json
from ketsmith.llm.parts import Prompt
from ketsmith.parquet import read_table, state_columns, states_of, write_parts
from ketsmith.progress import Progress
from ketsmith.quantum.overlaps import are_among
from ketsmith.tasks.goal import Goal

SAMPLES_PER_BATCH = 2500


def broken_rules(rules: Rules, verdict: Verdict, target: Target) -> str | None:
    """Such as "gates, length". Empty for a circuit that keeps to all, None for no circuit."""
    if verdict.gate_counts is None:
        return None
    kept = {
        "gates": set(verdict.gate_counts) <= set(target.allowed_gates or rules.gates),
        "length": sum(verdict.gate_counts.values()) <= rules.most_gates,
        "coupling": rules.coupling is None or verdict.pairs <= set(rules.coupling),
    }
    return ", ".join(name for name in kept if not kept[name])


def seen_in_training(
    train: Path, targets: Sequence[Target], goal: Goal, prompt: Prompt | None
) -> np.ndarray:
    trained_on = states_of(read_table(train, ["state_re", "state_im"]))
    seen = are_among(np.array([target.exact for target in targets]), trained_on)
    if prompt:
        # A model cannot tell apart what its prompt shows alike.
        prompts = {prompt.question(state, None) for state in goal.rounded(trained_on)}
        seen |= np.array([prompt.question(target.shown, None) in prompts for target in targets])
    return seen


def score_batch(samples: pa.Table, targets: Sequence[Target], goal: Goal, rules: Rules) -> pa.Table:
    """A sample that recurs for its target is scored once."""
    places: dict[tuple[int, str, str, bool], int] = {}
    keys = (samples[name].to_pylist() for name in ("target_id", "text", "language", "cut_off"))
    rows = [places.setdefault(key, len(places)) for key in zip(*keys, strict=True)]
    wanted = [targets[index] for index, *_ in places]
    states = np.array([target.state for target in wanted])
    judged = judge([key[1:3] for key in places], goal.qubits(states), rules.prefixes, goal.start)
    verdicts = [CUT_OFF if key[3] else verdict for key, verdict in zip(places, judged, strict=True)]
    pairs = list(zip(verdicts, wanted, strict=True))
    broken = pa.array([broken_rules(rules, *pair) for pair in pairs], pa.string())
    columns = {
        **state_columns(states),
        "qasm": pa.array([verdict.qasm for verdict in verdicts], pa.string()),
        "valid": [verdict.reason is None for verdict in verdicts],
        "reason": pa.array([verdict.reason for verdict in verdicts], pa.string()),
        "detail": pa.array([verdict.detail for verdict in verdicts], pa.string()),
        "fidelity": [verdict.fidelity(target.state) for verdict, target in pairs],
        "exact_fidelity": [verdict.fidelity(target.exact) for verdict, target in pairs],
        # Scored against the next target instead, a generator that ignores its prompt does as well.
        "other_fidelity": [v.fidelity(targets[(t.id + 1) % len(targets)].state) for v, t in pairs],
        "prefix_fidelity": [
            v.prefix_fidelity(t.state) if rules.prefixes else np.nan for v, t in pairs
        ],
        "within_rules": pc.equal(broken, ""),
        "broken_rules": broken,
        "two_qubit_depth": pa.array([verdict.two_qubit_depth for verdict in verdicts], pa.int64()),
        "cx": pa.array([verdict.cx for verdict in verdicts], pa.int64()),
        "gates": pa.array([verdict.gates for verdict in verdicts], pa.int64()),
        "only_allowed_gates": [
            not target.allowed_gates or set(verdict.gate_counts or ()) <= set(target.allowed_gates)
            for verdict, target in pairs
        ],
        "same_phase": [verdict.has_phase_of(target.exact) for verdict, target in pairs],
        "t_gates": pa.array([verdict.t_gates for verdict in verdicts], pa.int64()),
    }
    scores = pa.table(columns).take(rows)
    return pa.table([*samples.columns, *scores.columns], samples.column_names + scores.column_names)


def score_set(
    name: str,
    shards: list[Path],
    targets: Sequence[Target],
    seen: np.ndarray,
    goal: Goal,
    rules: Rules,
) -> Iterator[pa.Table]:
    samples = pa.concat_tables(map(read_table, shards))
    samples = samples.sort_by([(key, "ascending") for key in ("target_id", "repeat", "sample")])
    samples = samples.add_column(0, "target_set", pa.repeat(name, len(samples)))
    samples = samples.append_column("seen", [seen[samples["target_id"].to_numpy()]])
    progress = Progress(len(samples), f"samples for the {name} targets")
    for start in range(0, len(samples), SAMPLES_PER_BATCH):
        yield (scored := score_batch(samples.slice(start, SAMPLES_PER_BATCH), targets, goal, rules))
        progress.advance(len(scored))
    # Whoever reads the folder with a glob must not meet the shards of an earlier layout.
    for leftover in set(shards[0].parent.glob("shard-*-of-*.parquet")) - set(shards):
        leftover.unlink()


def run(
    target_sets: list[str],
    goal: Goal,
    rules: Rules,
    prompt: Prompt | None,
    targets: list[Path],
    samples: list[Path],
    train: Path | None,
    seen: Path | None,
    scores: Path,
) -> None:
    """What a generator has seen is told by its training records, or by a list of target ids."""

    def batches() -> Iterator[pa.Table]:
        for name, wanted in zip(target_sets, map(read_targets, targets), strict=True):
            flags = np.isin(range(len(wanted)), read_json(seen)["seen"][name] if seen else [])
            if train:
                flags |= seen_in_training(train, wanted, goal, prompt)
            shards = [path for path in samples if path.parent.name == name]
            yield from score_set(name, shards, wanted, flags, goal, rules)

    write_parts(scores, batches())
