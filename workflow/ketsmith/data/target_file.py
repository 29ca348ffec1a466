"""The target file: the states that every generator is asked for and scored against."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ketsmith.parquet import read_table, states_of


class Target(NamedTuple):
    id: int
    state: np.ndarray  # normalised; what a circuit is scored against
    shown: np.ndarray  # what a prompt shows
    exact: np.ndarray  # before rounding; what a perfect match prepares
    allowed_gates: list[str] | None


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
