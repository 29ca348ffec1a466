"""Stage: the pool of circuits with unique outcomes, from which datasets of every size are cut."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.data.transpile import Transpiler
from ketsmith.errors import KetsmithError
from ketsmith.parquet import state_columns, write_table
from ketsmith.progress import Progress, log
from ketsmith.quantum.gates import Circuit
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import fix_phase, round_amplitudes
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal

DRAWS_PER_BATCH = 2000
# A length has run dry when fewer of a batch's draws than this give a new state.
MIN_NEW_SHARE = 0.005
# One record in ten is held out. Those serve in turn as targets and to choose the checkpoint.
VALIDATION_ONE_IN = 10


class SeenStates:
    """States met so far, at the prompt's precision. Each gate set may keep its own account."""

    def __init__(self, up_to_phase: bool, by_gate_set: bool) -> None:
        self.up_to_phase, self.by_gate_set = up_to_phase, by_gate_set
        self.keys: set[bytes] = set()

    def admit(self, states: np.ndarray, gate_sets: Sequence[GateSet]) -> Iterator[int]:
        """Yield the index of each new state, and count it as seen."""
        forms = [round_amplitudes(states)]
        if self.up_to_phase:
            forms.append(round_amplitudes(fix_phase(states)))
        for index, gate_set in enumerate(gate_sets):
            label = ",".join(gate_set).encode() if self.by_gate_set else b""
            keys = [
                hashlib.blake2b(label + form[index].tobytes(), digest_size=12).digest()
                for form in forms
            ]
            if self.keys.isdisjoint(keys):
                self.keys.update(keys)
                yield index


def records(
    family: Family, circuits: Sequence[Circuit], gate_sets: Sequence[GateSet], states: np.ndarray
) -> pa.Table:
    allowed = [list(gates) if family.gate_subsets else None for gates in gate_sets]
    return pa.table(
        {
            **state_columns(states),
            **{
                language: pa.array(
                    [render(c, family.qubits, language) for c in circuits], pa.large_string()
                )
                for language in ("qasm", "python")
            },
            "allowed_gates": pa.array(allowed, pa.list_(pa.string())),
        }
    )


def draw_pool(
    family: Family, goal: Goal, size: int, seed: int, up_to_phase: bool = True
) -> pa.Table:
    """Up to `size` records, shortest first, with an equal quota for each length."""
    transpile = Transpiler(family)
    drawn, kept = (SeenStates(up_to_phase, goal.as_in_the_thesis) for _ in range(2))
    progress = Progress(size, "circuits")
    batches, done = [], 0
    for position, length in enumerate(family.lengths):
        quota = size * (position + 1) // len(family.lengths)  # cumulative: shortfalls pass on
        rng = stream(seed, "pool", family.qubits, length)
        while done < quota:
            raw, gate_sets = family.draw(DRAWS_PER_BATCH, length, rng)
            fresh = drawn.admit(goal.outcomes(raw, family.qubits), gate_sets)
            found = 0
            while wanted := [i for _, i in zip(range(quota - done), fresh, strict=False)]:
                circuits = [transpile(raw[i], gate_sets[i]) for i in wanted]
                allowed = [gate_sets[i] for i in wanted]
                states = goal.outcomes(circuits, family.qubits)  # rounding the angles moved them
                new = np.fromiter(kept.admit(states, allowed), dtype=int)
                batch = records(family, circuits, allowed, states)
                as_drawn = [render(raw[i], family.qubits, "qasm") for i in wanted]
                batch = batch.append_column(
                    "drawn_qasm", pa.array(as_drawn, pa.large_string())
                ).take(new)
                batches.append(batch.append_column("drawn_gates", [np.full(len(new), length)]))
                found, done = found + len(new), done + len(new)
                progress.advance(len(new))
            if found < MIN_NEW_SHARE * DRAWS_PER_BATCH:
                break
    return pa.concat_tables(batches)


def interleave(pool: pa.Table, seed: int) -> pa.Table:
    """Order the pool so that every prefix has the same mix of lengths, and give out the roles."""
    rng = stream(seed, "split")
    lengths = pool["drawn_gates"].to_numpy()
    rank = np.empty(len(pool))
    for length in np.unique(lengths):
        members = np.flatnonzero(lengths == length)
        rank[members] = (rng.permutation(len(members)) + 0.5) / len(members)
    order = np.argsort(rank, kind="stable")
    for index, name in enumerate(pool.column_names):  # one at a time, to hold one copy less
        pool = pool.set_column(index, name, pool[name].take(order))

    # A fixed place in each ten would always meet the same one of ten lengths.
    starts = np.arange(len(pool) // VALIDATION_ONE_IN) * VALIDATION_ONE_IN
    held_out = starts + rng.integers(VALIDATION_ONE_IN, size=len(starts))
    roles = np.full(len(pool), "train", dtype=object)
    roles[held_out[0::2]], roles[held_out[1::2]] = "target", "selection"
    return pool.append_column("role", [roles]).add_column(0, "record_id", [np.arange(len(pool))])


def run(family: Family, goal: Goal, size: int, unique: str, seed: int, pool: Path) -> None:
    records = interleave(draw_pool(family, goal, size, seed, unique == "up-to-phase"), seed)
    if len(records) < 2 * VALIDATION_ONE_IN:
        raise KetsmithError(
            f"the gates {', '.join(family.gates)} reach only {len(records)} different states on "
            f"{family.qubits} qubits, too few for a dataset; add gates or allow longer circuits."
        )
    log.info(f"{len(records):,} unique states")
    write_table(pool, records)
