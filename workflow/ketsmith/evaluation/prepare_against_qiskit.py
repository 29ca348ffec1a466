"""Stage: `prepare` beside Qiskit's StatePreparation, on the first targets of one set."""

import time
from pathlib import Path

import pyarrow as pa

from ketsmith.data.target_file import exact_states
from ketsmith.parquet import write_table
from ketsmith.progress import Progress
from ketsmith.quantum.vectors import qubit_count
from ketsmith.synthesis.methods.qiskits import by_qiskit
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.transpiling import to_circuit
from ketsmith.synthesis.verification import overlap, verified


def run(number: int, fidelities: list[float], targets: Path, circuits: Path) -> None:
    states = exact_states([targets])[:number]
    rows, progress = [], Progress(len(states), "targets")
    by_qiskit(states[-1], level=2)  # so that no time holds an import
    for target, state in enumerate(states):
        for method, asked in [
            *(("ketsmith", f) for f in fidelities),
            ("qiskit", 1.0),
        ]:
            started = time.process_time()
            if method == "qiskit":
                circuit = to_circuit(by_qiskit(state), qubit_count(state))
                result = verified(circuit, overlap(circuit, state), method)
            else:
                result = synthesise(state, asked)
            measured = {
                "fidelity": result.fidelity,
                "cx": result.cx,
                "depth": result.circuit.depth(),
            }
            measured["seconds"] = time.process_time() - started
            rows.append({"target_id": target, "method": method, "asked": asked, **measured})
        progress.advance()
    write_table(circuits, pa.Table.from_pylist(rows))
