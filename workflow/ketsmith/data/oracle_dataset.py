"""Stage: a dataset's states with the oracle's circuits, less any that is reserved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ketsmith.data.oracle import oracle_circuit
from ketsmith.data.reserve import reserved_states
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.progress import Progress
from ketsmith.quantum.native import in_gate_set
from ketsmith.quantum.overlaps import are_among
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import simulate
from ketsmith.quantum.vectors import fidelity, qubit_count


def with_oracle_circuits(records: pa.Table, gates: Sequence[str] | None = None) -> pa.Table:
    """`gates` is the gate set, if it lacks any of the oracle's own."""
    states = states_of(records)
    qubits, circuits, progress = qubit_count(states), [], Progress(len(states), "circuits")
    for state in states:
        circuit = oracle_circuit(state)
        circuits.append(in_gate_set(circuit, gates) if gates else circuit)
        progress.advance()
    for language in ("qasm", "python"):
        texts = pa.array([render(c, qubits, language) for c in circuits], pa.large_string())
        records = records.set_column(records.column_names.index(language), language, texts)
    reached = np.asarray(fidelity(states, simulate(circuits, qubits)))
    records = records.drop_columns(["drawn_qasm", "drawn_gates"])
    return records.append_column("oracle_fidelity", [reached])


def run(
    gates: list[str] | None,
    drawn_train: Path,
    drawn_validation: Path,
    pool: Path,
    train: Path,
    validation: Path,
) -> None:
    records = read_table(drawn_train)
    records = records.filter(~are_among(states_of(records), reserved_states(pool)))
    write_table(train, with_oracle_circuits(records, gates))
    write_table(validation, with_oracle_circuits(read_table(drawn_validation), gates))
