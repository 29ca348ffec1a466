"""The target file: the states that every generator is asked for and scored against."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.quantum.states import round_amplitudes


class Target(NamedTuple):
    id: int
    state: np.ndarray  # normalised; what a circuit is scored against
    shown: np.ndarray  # what a prompt shows
    exact: np.ndarray  # before rounding; what a perfect match prepares
    allowed_gates: list[str] | None


def write_targets(path: Path, named: dict[str, np.ndarray]) -> None:
    """States that come from no dataset, and are scored against their exact vector."""
    states = np.array(list(named.values()))
    columns = {
        "target_id": np.arange(len(states)),
        "name": list(named),
        **state_columns(states),
        **state_columns(round_amplitudes(states), "shown"),
        **state_columns(states, "exact"),
        "allowed_gates": pa.nulls(len(states), pa.list_(pa.string())),
    }
    write_table(path, pa.table(columns))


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
