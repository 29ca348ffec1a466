"""A dataset's states, each with the oracle's circuit."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ketsmith.parquet import states_of
from ketsmith.progress import Progress
from ketsmith.quantum.native import in_gate_set
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import simulate
from ketsmith.quantum.vectors import fidelity, qubit_count
from ketsmith.recipes.oracle.circuits import oracle_circuit


def with_oracle_circuits(
    records: pa.Table, reserve: np.ndarray, gates: Sequence[str] | None = None
) -> pa.Table:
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
