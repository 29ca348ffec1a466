"""Stage: VQE on the Heisenberg chain, by gradient descent and by Nelder-Mead."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from ketsmith.applications.experiments.chain import chain_and_ground_energy
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Chain
from ketsmith.applications.vqe import vqe

# A step of Nelder-Mead runs one or two circuits, and one of gradient descent about a hundred.
STEPS_PER_GRADIENT_STEP = {"gradient-descent": 1, "nelder-mead": 40}
POINTS_KEPT = 500


def run(settings: Chain, output: Path) -> None:
    record, (hamiltonian, ground) = Record("vqe"), chain_and_ground_energy(settings)
    for optimizer, factor in STEPS_PER_GRADIENT_STEP.items():
        for seed in range(settings.seeds):
            found = vqe(
                hamiltonian,
                optimizer=optimizer,
                steps=factor * settings.vqe_steps,
                seed=seed,
                restarts=False,  # the lecture compares one descent of each
            )
            record.add(
                optimizer,
                seed,
                energy=found.energy,
                energy_error=found.energy - ground,
                evaluations=found.evaluations[-1],
            )
            steps = np.unique(
                np.geomspace(1, len(found.energies), POINTS_KEPT).round().astype(int) - 1
            )
            curve = {
                "steps": steps,
                "energies": np.take(found.energies, steps),
                "evaluations": np.take(found.evaluations, steps),
            }
            record.plots.append(
                {"optimizer": optimizer, "ground": ground}
                | {k: v.tolist() for k, v in curve.items()}
            )
    record.add("exact diagonalisation", 0, energy=ground)
    record.write(output, **asdict(settings))
