"""Versioned Parquet tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ketsmith.files import FORMAT_VERSION, atomic, require_known_format

VERSION_KEY = b"ketsmith_format_version"


def write_table(path: Path, table: pa.Table) -> None:
    stamped = table.replace_schema_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    with atomic(path) as scratch:
        pq.write_table(stamped, scratch, compression="zstd", row_group_size=50_000)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        version = (file.schema_arrow.metadata or {}).get(VERSION_KEY, FORMAT_VERSION)
        require_known_format(path, int(version))
        return file.read(columns).replace_schema_metadata(None)


def state_columns(states: np.ndarray, prefix: str = "state") -> dict[str, pa.Array]:
    offsets = np.arange(len(states) + 1, dtype=np.int32) * states.shape[1]
    return {
        f"{prefix}_re": pa.ListArray.from_arrays(offsets, states.real.ravel()),
        f"{prefix}_im": pa.ListArray.from_arrays(offsets, states.imag.ravel()),
    }


def states_of(table: pa.Table, prefix: str = "state") -> np.ndarray:
    real, imaginary = (
        table[f"{prefix}_{part}"].combine_chunks().flatten().to_numpy() for part in ("re", "im")
    )
    return (real + 1j * imaginary).reshape(len(table), -1)
