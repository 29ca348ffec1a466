"""Were an outside generator's samples made for the states that its targets now have?

A samples file may say so itself, in the targets' `state_re` and `state_im` columns. Otherwise a
record tells which states the same samples met before. Neither timestamps nor the file's bytes can
decide it: a clone changes the first, and saving the same rows again changes the second.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.errors import Damaged, KetsmithError
from ketsmith.files import digest
from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.quantum.vectors import fidelity, normalised

STATE_COLUMNS = ["state_re", "state_im"]
SAMPLE_COLUMNS = ["target_id", "repeat", "sample", "text", "seconds"]
SAME_STATE = 1 - 1e-9  # a fidelity, which forgives a global phase and another machine's rounding
RECORD_SUFFIX = ".answered"  # Parquet, but no glob for samples files may find it


class Answer(NamedTuple):
    target_id: int
    samples: str  # a digest of all its rows


Record = dict[Answer, np.ndarray]  # the state that each answer was first given for


def _answers(samples: pa.Table) -> list[Answer]:
    rows = defaultdict(list)
    for target_id, *row in zip(*(samples[c].to_pylist() for c in SAMPLE_COLUMNS), strict=True):
        rows[target_id].append(row)
    return [Answer(target_id, digest(sorted(rows[target_id]))) for target_id in sorted(rows)]


def _read_record(path: Path) -> Record:
    if not path.exists():
        return {}
    try:
        table = read_table(path)
        answers = map(Answer, table["target_id"].to_pylist(), table["samples"].to_pylist())
        return dict(zip(answers, states_of(table), strict=True))
    except KeyError:
        raise Damaged(path) from None


def _write_record(path: Path, record: Record) -> None:
    answers = sorted(record)
    columns = {name: [getattr(answer, name) for answer in answers] for name in Answer._fields}
    states = np.array([record[answer] for answer in answers])
    write_table(path, pa.table(columns | state_columns(states)))


def _scored_before(output: Path) -> Record:
    """Scores hold each sample beside its state, so they serve where no record was kept."""
    *study, _, run, target_set, _ = output.parts
    path = Path(*study, "scores", f"{run}.parquet")
    if not path.exists():
        return {}
    scores = read_table(path, ["target_set", *SAMPLE_COLUMNS, *STATE_COLUMNS])
    scores = scores.filter(pc.field("target_set") == target_set)
    if not len(scores):
        return {}
    _, first_rows = np.unique(scores["target_id"].to_numpy(), return_index=True)
    return dict(zip(_answers(scores), states_of(scores.take(first_rows)), strict=True))


def _refuse(file: Path, targets: Path, stale: list[int], alternative: str = "") -> None:
    which = f"target_id {stale[0]}" + (f" and {len(stale) - 1} more" if stale[1:] else "")
    raise KetsmithError(
        f"{file} was written for other states: its samples for {which} answer "
        f"targets that have since changed. Write it again from {targets}, or "
        f"restore the old targets.{alternative}"
    )


def require_stated_targets(file: Path, targets: Path, scored: pa.Table) -> None:
    """For samples that carry their states."""
    ids = scored["target_id"].to_numpy()
    wanted = states_of(read_table(targets))[ids]
    try:
        lists = pa.schema(dict.fromkeys(STATE_COLUMNS, pa.list_(pa.float64())))
        stated = states_of(scored.select(STATE_COLUMNS).cast(lists)).reshape(wanted.shape)
    except (pa.ArrowException, ValueError):
        raise KetsmithError(
            f"{file} needs {wanted.shape[1]} numbers in each cell of state_re and "
            f"state_im; copy those columns from {targets}."
        ) from None
    same = fidelity(normalised(stated), wanted) > SAME_STATE
    if not same.all():
        _refuse(file, targets, np.unique(ids[~same]).tolist())


def require_recorded_targets(
    file: Path, targets: Path, output: Path, whole: pa.Table, scored: pa.Table
) -> None:
    """For samples that do not. New ones are taken to answer the present targets, and recorded.

    The record beside the samples travels with them, to a clone or another study. Its copy among
    the results serves if their folder is read-only, or if they are moved without it.
    """
    states = states_of(read_table(targets))
    places = [path.with_suffix(RECORD_SUFFIX) for path in (file, output)]
    records = [_read_record(place) for place in places]
    known = records[0] | records[1]
    if not records[1]:
        known = _scored_before(output) | known
    # The config may ask for more or fewer of the file's rows the next time.
    answers = {a for a in (*_answers(whole), *_answers(scored)) if 0 <= a.target_id < len(states)}
    asked = set(scored["target_id"].to_pylist())
    stale = {
        answer.target_id
        for answer in answers & known.keys()
        if answer.target_id in asked
        and not fidelity(known[answer], states[answer.target_id]) > SAME_STATE
    }
    if stale:
        _refuse(
            file,
            targets,
            sorted(stale),
            " If these samples do answer the new states, say so by copying the columns state_re "
            "and state_im from the targets into the file.",
        )
    known = {answer: states[answer.target_id] for answer in answers} | known
    for place, record in zip(places, records, strict=True):
        read_only = place.parent.exists() and not os.access(place.parent, os.W_OK)
        if record.keys() != known.keys() and not read_only:
            _write_record(place, known)
