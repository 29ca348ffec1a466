"""The one dataset record that several figures show."""

from typing import Any

import numpy as np

from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.states import qubit_count
from ketsmith.report.results import required

CANDIDATES = 2000


def example_record(job: Job) -> dict[str, Any]:
    """The first short record that has a CNOT and a rotation, and that transpiling shortened."""
    table = read_table(required(job, "train")).slice(0, CANDIDATES)
    states = states_of(table)
    qubits = qubit_count(states)
    merits = [
        (3 * qubits <= row["drawn_gates"] <= 4 * qubits)
        + ("\ncx" in row["qasm"] and "pi/" in row["qasm"])
        + (row["qasm"].count("\n") < row["drawn_qasm"].count("\n") - 1)
        + bool(np.ptp(np.abs(state)) > 0.2)
        for row, state in zip(table.to_pylist(), states, strict=True)
    ]
    best = int(np.argmax(merits))
    return table.slice(best, 1).to_pylist()[0] | {"state": states[best], "qubits": qubits}


def record_note(job: Job, record: dict[str, Any]) -> str:
    return f"Record {record['record_id']} of {job.settings['dataset']}."
