"""The study's Heisenberg chain."""

import numpy as np
from qiskit.quantum_info import SparsePauliOp

from ketsmith.applications.vqe import heisenberg
from ketsmith.jobs.job import Job


def chain_and_ground_energy(job: Job) -> tuple[SparsePauliOp, float]:
    hamiltonian = heisenberg(4, job.settings["couplings"], job.settings["fields"])
    return hamiltonian, float(np.linalg.eigvalsh(hamiltonian.to_matrix())[0])
