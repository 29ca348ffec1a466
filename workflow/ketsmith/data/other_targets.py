"""Stage: targets from outside the datasets: Haar-random states, named ones, or the user's own."""

import numpy as np
import pyarrow as pa

from ketsmith.jobs.job import Job
from ketsmith.parquet import state_columns, write_table
from ketsmith.quantum.named_states import named_states
from ketsmith.quantum.state_files import read_states_file
from ketsmith.quantum.states import haar_states, round_amplitudes
from ketsmith.seeds import stream


def run(job: Job) -> None:
    kind, qubits = job.settings["kind"], job.settings["qubits"]
    named: dict[str, np.ndarray]
    if kind == "named":
        named = named_states(qubits)
    elif kind == "haar":
        drawn = haar_states(
            job.settings["count"], qubits, stream(job.settings["seed"], "haar", qubits)
        )
        named = {f"haar {index}": state for index, state in enumerate(drawn)}
    else:
        listed = enumerate(read_states_file(job.input("file")), start=1)
        named = {f"state {number}": state for number, state in listed if len(state) == 2**qubits}
    states = np.array(list(named.values()))
    targets = {
        "target_id": np.arange(len(states)),
        "name": list(named),
        **state_columns(states),
        **state_columns(round_amplitudes(states), "shown"),
        **state_columns(states, "exact"),
        "allowed_gates": pa.nulls(len(states), pa.list_(pa.string())),
    }
    write_table(job.output("targets"), pa.table(targets))
