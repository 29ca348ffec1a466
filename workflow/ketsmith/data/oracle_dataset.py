"""Stage: a dataset's states with the oracle's circuits, less any state that is a target."""

import numpy as np
import pyarrow as pa

from ketsmith.data.oracle import oracle_circuit
from ketsmith.data.target_file import exact_states
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.progress import Progress
from ketsmith.quantum.overlaps import SAME_STATE, nearest
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import simulate
from ketsmith.quantum.states import fidelity, qubit_count


def with_oracle_circuits(records: pa.Table) -> pa.Table:
    states = states_of(records)
    qubits, circuits, progress = qubit_count(states), [], Progress(len(states), "circuits")
    for state in states:
        circuits.append(oracle_circuit(state))
        progress.advance()
    for language in ("qasm", "python"):
        texts = pa.array([render(c, qubits, language) for c in circuits], pa.large_string())
        records = records.set_column(records.column_names.index(language), language, texts)
    reached = np.asarray(fidelity(states, simulate(circuits, qubits)))
    records = records.drop_columns(["drawn_qasm", "drawn_gates"])
    return records.append_column("oracle_fidelity", [reached])


def run(job: Job) -> None:
    targets = exact_states(job.input_list("targets"))
    for split in ("train", "validation"):
        records = read_table(job.input(split))
        if split == "train":
            records = records.filter(nearest(states_of(records), targets)[1] < SAME_STATE)
        write_table(job.output(split), with_oracle_circuits(records))
