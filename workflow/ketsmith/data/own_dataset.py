"""Stage: a dataset as a recipe rewrites it. No training record is one of the reserve."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from ketsmith.data.reserve import reserved_targets
from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.quantum.overlaps import are_among
from ketsmith.tasks.goal import Goal, Named


def run(
    rewrite: Callable[..., pa.Table],
    goal: Goal,
    named: Named | None,
    drawn_train: Path,
    drawn_validation: Path,
    pool: Path,
    train: Path,
    validation: Path,
    **options: Any,
) -> None:
    """Validation records are rewritten with an empty reserve, as nothing is learnt from them."""
    reserve = reserved_targets(pool, goal, named)
    records = rewrite(read_table(drawn_train), reserve, **options)
    if not len(records := records.filter(~are_among(states_of(records), reserve))):
        raise KetsmithError(
            "every training record is reserved as a target, so the recipe has nothing to learn "
            "from; choose circuits that reach more states."
        )
    write_table(train, records)
    write_table(validation, rewrite(read_table(drawn_validation), reserve[:0], **options))
