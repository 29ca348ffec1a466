"""The target file: the states that every generator is asked for and scored against."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.tasks.goal import Goal

VALUE_PREFIX = "value_"  # of a column that the user gave, such as a field strength


class Target(NamedTuple):
    id: int
    state: np.ndarray  # normalised; what a circuit is scored against
    shown: np.ndarray  # what a prompt shows
    exact: np.ndarray  # before rounding; what a perfect match prepares
    allowed_gates: list[str] | None


def with_prompts(targets: pa.Table, goal: Goal) -> pa.Table:
    """The thesis's question for each target, so that any model can be asked in the same words."""
    asked = list(
        zip(states_of(targets, "shown"), targets["allowed_gates"].to_pylist(), strict=True)
    )
    for language in ("qasm", "python"):
        prompts = [goal.question(state, language, gates) for state, gates in asked]
        targets = targets.append_column(f"prompt_{language}", [prompts])
    return targets


def write_targets(
    path: Path,
    goal: Goal,
    named: dict[str, np.ndarray],
    values: dict[str, list[float]] | None = None,
) -> None:
    """States that come from no dataset, and are scored against their exact vector."""
    states = np.array(list(named.values()))
    columns = {
        "target_id": np.arange(len(states)),
        "name": list(named),
        **state_columns(states),
        **state_columns(goal.rounded(states), "shown"),
        **state_columns(states, "exact"),
        "allowed_gates": pa.nulls(len(states), pa.list_(pa.string())),
        **{f"{VALUE_PREFIX}{name}": numbers for name, numbers in (values or {}).items()},
    }
    write_table(path, with_prompts(pa.table(columns), goal))


def read_targets(path: Path) -> list[Target]:
    table = read_table(path)
    columns = (
        table["target_id"].to_pylist(),
        states_of(table),
        states_of(table, "shown"),
        states_of(table, "exact"),
        table["allowed_gates"].to_pylist(),
    )
    return [Target(*row) for row in zip(*columns, strict=True)]


def exact_states(paths: list[Path]) -> np.ndarray:
    return np.concatenate([states_of(read_table(path), "exact") for path in paths])
