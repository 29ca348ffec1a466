"""Stage: the check on the CPU partition. It also draws the records that the models are tried on."""

from pathlib import Path

import pyarrow as pa

from ketsmith.checks.findings import Findings
from ketsmith.checks.node import check_locks, check_requeueing, check_time_limit
from ketsmith.data.oracle_dataset import with_oracle_circuits
from ketsmith.data.pool import draw_pool, interleave
from ketsmith.data.random_circuits import Family
from ketsmith.evaluation.scoring import judge
from ketsmith.jobs.job import Job
from ketsmith.parquet import states_of, write_table

COLUMNS = ["state_re", "state_im", "qasm", "python", "allowed_gates", "role"]
ADVICE = "Install ketsmith where the nodes see it, with the Python that they have."


def run(job: Job) -> None:
    findings = Findings(job.output("records").parent)
    check_locks(findings, [Path(folder) for folder in job.machine["locked"]])
    check_time_limit(findings, job.machine["longest_hours"])
    check_requeueing(findings)
    tables = []
    with findings.trying("circuits", ADVICE):
        for name, wanted in job.settings["records"].items():
            family = Family(**wanted["family"])
            records = interleave(draw_pool(family, wanted["count"], seed=0), seed=0)
            (verdict,) = judge([(records["qasm"][0].as_py(), "qasm")], family.qubits)
            if verdict.fidelity(states_of(records)[0]) < 1 - 1e-9:
                raise ValueError("Qiskit Aer and ketsmith simulate different states.")
            if wanted["oracle"]:
                records = with_oracle_circuits(records)
            tables.append(
                records.select(COLUMNS).append_column("trial", pa.repeat(name, len(records)))
            )
        findings.note("circuits", True, "drawn with Qiskit and scored with Aer")
    write_table(job.output("records"), pa.concat_tables(tables))
