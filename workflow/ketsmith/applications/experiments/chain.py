"""The study's Heisenberg chain."""

import numpy as np
from qiskit.quantum_info import SparsePauliOp

from ketsmith.applications.experiments.settings import Chain
from ketsmith.applications.vqe import heisenberg


def chain_and_ground_energy(settings: Chain) -> tuple[SparsePauliOp, float]:
    hamiltonian = heisenberg(4, settings.couplings, settings.fields)
    return hamiltonian, float(np.linalg.eigvalsh(hamiltonian.to_matrix())[0])
