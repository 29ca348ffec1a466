"""The oracle recipe's records for unitaries: each with a shortest circuit."""

from functools import cache

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from ketsmith.data.random_circuits import Family, GateSet
from ketsmith.files import Json
from ketsmith.parquet import states_of
from ketsmith.progress import Progress, log
from ketsmith.quantum.render import render
from ketsmith.tasks.unitary.exhaustive import Search

TABLE_WORK, SEARCH_WORK = 3e7, 1e6


def with_shortest_circuits(records: pa.Table, reserve: np.ndarray, family: Json) -> pa.Table:
    """A record whose shortest circuit is out of reach keeps its own."""
    drawn = TypeAdapter(Family).validate_python(family)

    @cache
    def search(gate_set: GateSet) -> Search:
        return Search(drawn.within(gate_set), TABLE_WORK, SEARCH_WORK)

    circuits, progress = [], Progress(len(records), "circuits")
    for target, gates in zip(states_of(records), records["allowed_gates"].to_pylist(), strict=True):
        circuits.append(search(tuple(gates or drawn.gates)).shortest(target)[0])
        progress.advance()
    log.info(f"{circuits.count(None):,} of {len(circuits):,} records keep their own circuit")
    for language in ("qasm", "python"):
        pairs = zip(circuits, records[language].to_pylist(), strict=True)
        texts = [own if c is None else render(c, drawn.qubits, language) for c, own in pairs]
        column = pa.array(texts, pa.large_string())
        records = records.set_column(records.column_names.index(language), language, column)
    return records
