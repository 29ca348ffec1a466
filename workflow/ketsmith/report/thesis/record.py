"""The one dataset record that several figures show."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ketsmith.files import Json
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.states import qubit_count

CANDIDATES = 2000


def example_record(train: Path) -> Json:
    """The first short record that has a CNOT and a rotation, and that transpiling shortened."""
    table = read_table(train, where=pc.field("record_id") < 2 * CANDIDATES).slice(0, CANDIDATES)
    states = states_of(table)
    qubits = qubit_count(states)
    merits = [
        [
            3 * qubits <= row["drawn_gates"] <= 4 * qubits,
            "\ncx" in row["qasm"] and "pi/" in row["qasm"],
            row["qasm"].count("\n") < row["drawn_qasm"].count("\n") - 1,
            np.ptp(np.abs(state)) > 0.2,
        ]
        for row, state in zip(table.to_pylist(), states, strict=True)
    ]
    best = int(np.count_nonzero(merits, axis=1).argmax())
    record = table.slice(best, 1).to_pylist()[0]
    note = f"Record {record['record_id']} of {train.parent.name}."
    return record | {"state": states[best], "qubits": qubits, "note": note}
