"""Stage: the gradients of some of the random circuits on one number of qubits.

One circuit on 24 qubits takes some 20 minutes, so the shard resumes circuit by circuit.
"""

import time
from pathlib import Path

from ketsmith.applications.barren_plateaus import random_gradient
from ketsmith.files import read_json, write_json
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.locks import work_folder
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import Store
from ketsmith.progress import Progress
from ketsmith.seeds import stream

LAYERS_PER_QUBIT = 10
SHALLOW_DEPTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 120, 160, 200)
SECONDS_BETWEEN_SAVES = 10


def run(
    qubits: int, circuits: tuple[int, int], output: Path, machine: Machine, store: Store
) -> None:
    indices = range(*circuits)
    deepest = LAYERS_PER_QUBIT * qubits
    depths = [depth for depth in SHALLOW_DEPTHS if depth < deepest] + [deepest]
    folder = store.place("gradients", lambda code: [qubits, circuits, code])
    saved, stop = folder / "so-far.json", StopRequest(machine.deadline)
    with work_folder(folder):
        gradients = read_json(saved)["gradients"] if saved.exists() else []
        progress, saved_at = Progress(len(indices), "circuits", len(gradients)), time.monotonic()
        for index in indices[len(gradients) :]:
            started, rng = time.monotonic(), stream("plateau", qubits, index)
            gradients.append(random_gradient(qubits, depths, rng).tolist())
            progress.advance()
            stopping = index != indices[-1] and stop.due_within(time.monotonic() - started)
            if stopping or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                write_json(saved, {"gradients": gradients})
                saved_at = time.monotonic()
            if stopping:
                raise stop.error()
        record = {"qubits": qubits, "depths": depths, "gradients": gradients}
        write_json(output, record)
        saved.unlink(missing_ok=True)
