"""Stage: validation targets. They come from the pool, so all dataset sizes share them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import with_prompts
from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.progress import Progress
from ketsmith.quantum.overlaps import among, are_among
from ketsmith.quantum.vectors import (
    fix_phase,
    haar_states,
    normalised,
    qubit_count,
    round_amplitudes,
)
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal

DRAWS_PER_BATCH = 500
MIN_NEW_SHARE = 0.005  # of the draws; with fewer new outcomes, the circuits have run dry


@dataclass(frozen=True)
class Common:
    """The first so many different outcomes of a family's random circuits."""

    family: Family
    outcomes: int
    seed: int


def _phase_free(states: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in round_amplitudes(fix_phase(states))]


def commonly_made(candidates: np.ndarray, goal: Goal, common: Common) -> np.ndarray:
    """Which candidates a training set of so many different outcomes would hold."""
    family, rng = common.family, stream(common.seed, "common", common.family.qubits)
    made, is_candidate = np.zeros(len(candidates), dtype=bool), among(candidates)
    probes, keys = haar_states(2, qubit_count(candidates), rng).T, set[complex]()
    progress = Progress(common.outcomes, "outcomes")
    while (before := len(keys)) < common.outcomes:
        for length in family.lengths:
            outcomes = goal.outcomes(family.draw(DRAWS_PER_BATCH, length, rng)[0], family.qubits)
            keys.update((np.abs(outcomes @ probes).round(7) @ [1, 1j]).tolist())
            if (hits := is_candidate(outcomes)).any():
                made |= are_among(candidates, outcomes[hits])
        progress.advance(len(keys) - before)
        if len(keys) - before < MIN_NEW_SHARE * DRAWS_PER_BATCH * len(family.lengths):
            break
    return made


def run(goal: Goal, number: int, pool: Path, targets: Path, common: Common | None = None) -> None:
    records = read_table(
        pool, ["record_id", "state_re", "state_im", "allowed_gates", "role", "drawn_gates"]
    )
    held_out = records.filter(pc.field("role") == "target")
    if common:
        held_out = held_out.filter(~commonly_made(states_of(held_out), goal, common))
    if number > len(held_out):
        raise KetsmithError(
            f"{number} targets are wanted, but the pool of {len(records):,} circuits sets only "
            f"{len(held_out)}{' rare ones' if common else ''} aside; lower the number of targets "
            "or enlarge the pool."
        )
    held_out = held_out.slice(0, number)
    exact = states_of(held_out)
    shown = goal.rounded(exact)
    trained_on = set(_phase_free(states_of(records.filter(pc.field("role") == "train"))))
    columns = {
        "target_id": np.arange(number),
        "record_id": held_out["record_id"],
        **state_columns(normalised(shown) if goal.as_in_the_thesis else exact),
        **state_columns(shown, "shown"),
        **state_columns(exact, "exact"),
        "allowed_gates": held_out["allowed_gates"],
        "drawn_gates": held_out["drawn_gates"],
        "seen": [key in trained_on for key in _phase_free(exact)],
    }
    write_table(targets, with_prompts(pa.table(columns), goal))
