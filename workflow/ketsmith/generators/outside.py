"""Stage: take in the samples file of an outside generator, if it is complete and current."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.data.samples_file import SCHEMA
from ketsmith.errors import Damaged, KetsmithError
from ketsmith.generators.outside_targets import (
    STATE_COLUMNS,
    require_recorded_targets,
    require_stated_targets,
)
from ketsmith.generators.settings import Draws
from ketsmith.parquet import read_table, write_table

INDEX = {"target_id": "targets", "repeat": "repeats", "sample": "samples"}


def run(draws: Draws, file: Path, targets: Path, samples: Path) -> None:
    try:
        table = read_table(file)
        table = table.rename_columns([name.strip().lower() for name in table.column_names])
        if "cut_off" not in table.column_names:
            table = table.append_column("cut_off", pa.repeat(False, len(table)))
        if missing := [name for name in SCHEMA.names if name not in table.column_names]:
            raise KetsmithError(f"{file} lacks the column(s) {', '.join(missing)}.")
        states = {name: table[name] for name in STATE_COLUMNS if name in table.column_names}
        table = table.select(SCHEMA.names).cast(SCHEMA)
    except Damaged:
        raise KetsmithError(f"{file} is no samples file: it is not in Parquet's format.") from None
    except pa.ArrowException as error:
        raise KetsmithError(f"{file} is no samples file: {error}") from None
    # A generator that had no answer gave an invalid one; leaving it out would flatter it.
    table = table.set_column(SCHEMA.names.index("text"), "text", table["text"].fill_null(""))
    needed = [name for name in SCHEMA.names if name != "simulator_calls"]
    if empty := [name for name in needed if table[name].null_count]:
        raise KetsmithError(f"{file} has empty cells in the column {empty[0]}.")
    languages = pc.utf8_lower(table["language"])
    if not set(languages.unique().to_pylist()) <= {"qasm", "python"}:
        raise KetsmithError(f"{file} has a language other than qasm and python.")
    table = table.set_column(SCHEMA.names.index("language"), "language", languages)
    for name, column in states.items():
        table = table.append_column(name, column)

    whole = table
    for column, amount in INDEX.items():
        table = table.filter((pc.field(column) >= 0) & (pc.field(column) < getattr(draws, amount)))
    counts = np.zeros([getattr(draws, amount) for amount in INDEX.values()], dtype=int)
    np.add.at(counts, tuple(table[column].to_numpy() for column in INDEX), 1)
    if len(wrong := np.argwhere(counts != 1)):
        place = ", ".join(
            f"{column} {value}" for column, value in zip(INDEX, wrong[0], strict=True)
        )
        raise KetsmithError(
            f"{file} has {counts[tuple(wrong[0])]} rows for {place}, and needs exactly one; mend "
            "the file, or set its targets, samples and repeats under 'outside' in the config."
        )
    if len(states) == len(STATE_COLUMNS):
        require_stated_targets(file, targets, table)
    else:
        require_recorded_targets(file, targets, samples, whole, table)
    write_table(samples, table.select(SCHEMA.names))
