"""Stage: score all the samples of one run."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ketsmith.data.target_file import Target, read_targets
from ketsmith.evaluation.scoring import CUT_OFF, judge
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, state_columns, write_table
from ketsmith.progress import Progress

SAMPLES_PER_BATCH = 2500


def score_batch(samples: pa.Table, targets: Sequence[Target]) -> pa.Table:
    wanted = [targets[index] for index in samples["target_id"].to_pylist()]
    states = np.array([target.state for target in wanted])
    texts = list(zip(samples["text"].to_pylist(), samples["language"].to_pylist(), strict=True))
    judged = judge(texts, qubits=states.shape[1].bit_length() - 1)
    verdicts = [
        CUT_OFF if cut_off else verdict
        for verdict, cut_off in zip(judged, samples["cut_off"].to_pylist(), strict=True)
    ]
    pairs = list(zip(verdicts, wanted, strict=True))
    columns = {
        **state_columns(states),
        "qasm": pa.array([verdict.qasm for verdict in verdicts], pa.string()),
        "valid": [verdict.reason is None for verdict in verdicts],
        "reason": pa.array([verdict.reason for verdict in verdicts], pa.string()),
        "detail": pa.array([verdict.detail for verdict in verdicts], pa.string()),
        "fidelity": [verdict.fidelity(target.state) for verdict, target in pairs],
        "exact_fidelity": [verdict.fidelity(target.exact) for verdict, target in pairs],
        "cx": pa.array([verdict.cx for verdict in verdicts], pa.int64()),
        "gates": pa.array([verdict.gates for verdict in verdicts], pa.int64()),
        "only_allowed_gates": [
            not target.allowed_gates or set(verdict.gate_counts or ()) <= set(target.allowed_gates)
            for verdict, target in pairs
        ],
    }
    return pa.table({**{name: samples[name] for name in samples.column_names}, **columns})


def run(job: Job) -> None:
    scored = []
    for target_set in job.settings["target_sets"]:
        targets = read_targets(job.input(f"targets/{target_set}"))
        shards = job.input_list(f"samples/{target_set}")
        samples = pa.concat_tables(map(read_table, shards))
        samples = samples.sort_by(
            [(name, "ascending") for name in ("target_id", "repeat", "sample")]
        )
        samples = samples.add_column(0, "target_set", pa.repeat(target_set, len(samples)))
        progress = Progress(len(samples), f"samples for the {target_set} targets")
        for start in range(0, len(samples), SAMPLES_PER_BATCH):
            scored.append(score_batch(samples.slice(start, SAMPLES_PER_BATCH), targets))
            progress.advance(len(scored[-1]))
        # Whoever reads the folder with a glob must not meet the shards of an earlier layout.
        for leftover in set(shards[0].parent.glob("shard-*-of-*.parquet")) - set(shards):
            leftover.unlink()
    write_table(job.output("scores"), pa.concat_tables(scored))
