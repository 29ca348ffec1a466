"""Stage: validation targets. They come from the pool, so all dataset sizes share them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.data.target_file import with_prompts
from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.quantum.vectors import fix_phase, normalised, round_amplitudes
from ketsmith.tasks.goal import Goal


def _phase_free(states: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in round_amplitudes(fix_phase(states))]


def run(goal: Goal, number: int, pool: Path, targets: Path) -> None:
    records = read_table(pool, ["record_id", "state_re", "state_im", "allowed_gates", "role"])
    held_out = records.filter(pc.field("role") == "target")
    if number > len(held_out):
        raise KetsmithError(
            f"{number} targets are wanted, but the pool of {len(records):,} circuits sets only "
            f"{len(held_out)} aside; lower the number of targets or enlarge the pool."
        )
    held_out = held_out.slice(0, number)
    exact = states_of(held_out)
    shown = round_amplitudes(exact)
    trained_on = set(_phase_free(states_of(records.filter(pc.field("role") == "train"))))
    columns = {
        "target_id": np.arange(number),
        "record_id": held_out["record_id"],
        **state_columns(normalised(shown)),
        **state_columns(shown, "shown"),
        **state_columns(exact, "exact"),
        "allowed_gates": held_out["allowed_gates"],
        "seen": [key in trained_on for key in _phase_free(exact)],
    }
    write_table(targets, with_prompts(pa.table(columns), goal))
