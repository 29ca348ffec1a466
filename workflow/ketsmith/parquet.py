"""Versioned Parquet tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ketsmith.errors import Damaged
from ketsmith.files import FORMAT_VERSION, atomic, require_known_format

VERSION_KEY = b"ketsmith_format_version"


def write_parts(path: Path, parts: Iterable[pa.Table]) -> None:
    """Write one table, holding only one of its parts at a time."""
    stamped = (part.replace_schema_metadata({VERSION_KEY: str(FORMAT_VERSION)}) for part in parts)
    first = next(stamped)
    with (
        atomic(path) as scratch,
        pq.ParquetWriter(scratch, first.schema, compression="zstd") as file,
    ):
        file.write_table(first, row_group_size=50_000)
        for part in stamped:
            file.write_table(part)


def write_table(path: Path, table: pa.Table) -> None:
    write_parts(path, [table])


def read_table(
    path: Path, columns: Sequence[str] | None = None, where: pc.Expression | None = None
) -> pa.Table:
    """With `where`, only the rows that meet it are ever held together."""
    with path.open("rb") as source:
        try:
            file = pq.ParquetFile(source)
            version = (file.schema_arrow.metadata or {}).get(VERSION_KEY, FORMAT_VERSION)
            require_known_format(path, int(version))
            if where is None:
                return file.read(columns).replace_schema_metadata(None)
            groups = (file.read_row_group(group, columns) for group in range(file.num_row_groups))
            return pa.concat_tables(g.filter(where) for g in groups).replace_schema_metadata(None)
        except (pa.ArrowInvalid, OSError):
            raise Damaged(path) from None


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
