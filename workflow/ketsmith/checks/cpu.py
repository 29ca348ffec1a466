"""Stage: the check on the CPU partition. It also draws the records that the models are tried on."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from ketsmith.checks.findings import Findings
from ketsmith.checks.node import check_node, check_requeueing
from ketsmith.checks.settings import Trial
from ketsmith.data.pool import draw_pool, interleave
from ketsmith.evaluation.judge import judge
from ketsmith.jobs.calling import load
from ketsmith.jobs.machine import Machine
from ketsmith.parquet import states_of, write_table

COLUMNS = ["state_re", "state_im", "qasm", "python", "allowed_gates", "role"]
BATCHES_DRAWN, FEWEST_RECORDS = 6, 100
BELL = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; h q[0]; cx q[0],q[1];'
ADVICE = "Install ketsmith where the nodes see it, with a Python that they have."


def records_for(trial: Trial) -> pa.Table:
    count = max(FEWEST_RECORDS, BATCHES_DRAWN * trial.training.batch_size)
    records = interleave(draw_pool(trial.family, load(trial.goal), count, seed=0), seed=0)
    if trial.rewrite:
        records = load(trial.rewrite)(records, states_of(records)[:0], **trial.rewrite_options)
    return records.select(COLUMNS).append_column("trial", pa.repeat(trial.name, len(records)))


def run(trials: list[Trial], longest_hours: float, records: Path, machine: Machine) -> None:
    findings = Findings(records.parent)
    check_node(findings, machine, longest_hours)
    check_requeueing(findings)
    with findings.trying("circuits", ADVICE):
        tables = [records_for(trial) for trial in trials]
        (verdict,) = judge([(BELL, "qasm")], 2)
        fidelity = verdict.fidelity(np.array([1, 0, 0, 1]) / 2**0.5)
        findings.note("circuits", fidelity > 1 - 1e-9, f"Aer scores a Bell circuit {fidelity:.9g}")
    write_table(records, pa.concat_tables(tables) if tables else pa.table({"trial": []}))
