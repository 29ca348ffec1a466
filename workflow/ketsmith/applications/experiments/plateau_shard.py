"""Stage: the gradients of some of the random circuits on one number of qubits.

One circuit on 24 qubits takes some 20 minutes, so the shard resumes circuit by circuit.
"""

import time
from pathlib import Path

from ketsmith.applications.barren_plateaus import random_gradient
from ketsmith.files import digest, read_json, write_json
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import work_folder
from ketsmith.progress import Progress
from ketsmith.seeds import stream

LAYERS_PER_QUBIT = 10
SHALLOW_DEPTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 120, 160, 200)
SECONDS_BETWEEN_SAVES = 10


def run(job: Job) -> None:
    qubits, circuits = job.settings["qubits"], range(*job.settings["circuits"])
    deepest = LAYERS_PER_QUBIT * qubits
    depths = [depth for depth in SHALLOW_DEPTHS if depth < deepest] + [deepest]
    store = Path(job.machine["checkpoints"]).expanduser()
    folder = store / "gradients" / digest([job.settings, job.code])
    saved, stop = folder / "so-far.json", StopRequest(job.machine.get("deadline"))
    with work_folder(folder):
        gradients = read_json(saved)["gradients"] if saved.exists() else []
        progress, saved_at = Progress(len(circuits), "circuits", len(gradients)), time.monotonic()
        for index in circuits[len(gradients) :]:
            started, rng = time.monotonic(), stream("plateau", qubits, index)
            gradients.append(random_gradient(qubits, depths, rng).tolist())
            progress.advance()
            stopping = index != circuits[-1] and stop.due_within(time.monotonic() - started)
            if stopping or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                write_json(saved, {"gradients": gradients})
                saved_at = time.monotonic()
            if stopping:
                raise stop.error()
        record = {"qubits": qubits, "depths": depths, "gradients": gradients}
        write_json(job.output("record"), record)
        saved.unlink(missing_ok=True)
