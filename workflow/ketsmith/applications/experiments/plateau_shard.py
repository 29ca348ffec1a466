"""Stage: the gradients of some of the random circuits on one number of qubits."""

from ketsmith.applications.barren_plateaus import random_gradient
from ketsmith.files import write_json
from ketsmith.jobs.job import Job
from ketsmith.progress import Progress
from ketsmith.seeds import stream

LAYERS_PER_QUBIT = 10
SHALLOW_DEPTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 120, 160, 200)


def run(job: Job) -> None:
    qubits, circuits = job.settings["qubits"], range(*job.settings["circuits"])
    deepest = LAYERS_PER_QUBIT * qubits
    depths = [depth for depth in SHALLOW_DEPTHS if depth < deepest] + [deepest]
    gradients, progress = [], Progress(len(circuits), "circuits")
    for index in circuits:
        gradients.append(random_gradient(qubits, depths, stream("plateau", qubits, index)).tolist())
        progress.advance()
    write_json(job.output("record"), {"qubits": qubits, "depths": depths, "gradients": gradients})
