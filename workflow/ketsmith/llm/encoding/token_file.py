"""The encoded records that training reads."""

import hashlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ketsmith.llm.encoding.example import Example
from ketsmith.parquet import read_table, states_of


def read_examples(path: Path, role: str, loss_on: str) -> list[Example]:
    return examples_in(read_table(path).filter(pc.field("role") == role), loss_on)


def examples_in(table: pa.Table, loss_on: str) -> list[Example]:
    column = table["input_ids"].combine_chunks()
    ends = np.cumsum(pc.list_value_length(column).to_numpy())
    sequences = np.split(column.flatten().to_numpy(), ends[:-1])
    starts = table["prompt_length"].to_pylist() if loss_on == "answer" else [1] * len(table)
    states = states_of(table) if "state_re" in table.column_names else [None] * len(table)
    return [Example(*parts) for parts in zip(sequences, starts, states, strict=True)]


def content_digest(examples: list[Example]) -> str:
    """A hash of the ids themselves, whichever library version wrote their file."""
    content = hashlib.sha256()
    for example in examples:
        content.update(f"{len(example.ids)},{example.first_scored}:".encode())
        content.update(example.ids.astype("<i4").tobytes())
        if example.state is not None:  # rounded, as another machine's last digits may differ
            content.update((example.state.round(6) + 0).astype("<c8").tobytes())
    return content.hexdigest()[:20]
