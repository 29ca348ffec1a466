"""Stage: validation targets. They come from the pool, so all dataset sizes share them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.errors import KetsmithError
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.quantum.states import fix_phase, normalised, round_amplitudes


def _phase_free(states: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in round_amplitudes(fix_phase(states))]


def run(job: Job) -> None:
    pool = read_table(job.input("pool"))
    held_out = pool.filter(pc.field("role") == "target")
    count = job.settings["count"]
    if count > len(held_out):
        raise KetsmithError(
            f"{count} targets are wanted, but the pool of {len(pool):,} circuits sets only "
            f"{len(held_out)} aside; lower the number of targets or enlarge the pool."
        )
    held_out = held_out.slice(0, count)
    exact = states_of(held_out)
    shown = round_amplitudes(exact)
    trained_on = set(_phase_free(states_of(pool.filter(pc.field("role") == "train"))))
    targets = {
        "target_id": np.arange(count),
        "record_id": held_out["record_id"],
        **state_columns(normalised(shown)),
        **state_columns(shown, "shown"),
        **state_columns(exact, "exact"),
        "allowed_gates": held_out["allowed_gates"],
        "seen": [key in trained_on for key in _phase_free(exact)],
    }
    write_table(job.output("targets"), pa.table(targets))
