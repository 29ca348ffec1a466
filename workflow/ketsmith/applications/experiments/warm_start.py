"""Stage: what does a prepared starting state save VQE?"""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from qiskit import transpile

from ketsmith.applications.experiments.chain import chain_and_ground_energy
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Chain
from ketsmith.applications.vqe import layered_ansatz, vqe
from ketsmith.applications.warm_start import mean_field, singlets
from ketsmith.synthesis.preparation import prepare

CONVERGED_WITHIN = 1e-3
LAYERS = (2, 3)
SMALL_ANGLES = 0.1


def run(settings: Chain, output: Path) -> None:
    record, (hamiltonian, ground) = Record("warm-start"), chain_and_ground_energy(settings)
    starts = {
        "cold, random angles": (None, np.pi),
        "cold, small angles": (None, SMALL_ANGLES),  # tells the state's effect from the angles'
        "mean field": (prepare(mean_field(hamiltonian)), SMALL_ANGLES),
        "singlets": (prepare(singlets(4)), SMALL_ANGLES),
    }
    for layers in LAYERS:
        ansatz = layered_ansatz(4, layers)
        for name, (start, spread) in starts.items():
            for seed in range(settings.seeds):
                steps, goal = settings.vqe_steps, ground + CONVERGED_WITHIN
                found = vqe(
                    hamiltonian,
                    ansatz,
                    start,
                    optimizer="gradient-descent",
                    steps=steps,
                    spread=spread,
                    stop_below=goal,
                    seed=seed,
                    restarts=False,  # a restart would leave the start that is being tested
                )
                compiled = transpile(found.circuit, basis_gates=["u", "cx"], optimization_level=2)
                record.add(
                    f"{name}, {layers} layers",
                    seed,
                    converged=found.energy < goal,
                    energy_error=found.energy - ground,
                    evaluations=found.evaluations[-1],
                    cx=compiled.count_ops().get("cx", 0),
                )
    record.write(output, **asdict(settings))
