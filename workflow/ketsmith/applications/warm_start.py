"""Starting states for VQE that can be had without knowing the answer."""

from dataclasses import asdict
from functools import reduce
from pathlib import Path

import numpy as np
from qiskit import transpile
from qiskit.quantum_info import SparsePauliOp
from scipy.optimize import minimize

from ketsmith.applications.heisenberg import ground_energy, heisenberg
from ketsmith.applications.optimizers import SMALL_ANGLES
from ketsmith.applications.parameter_shift import checked_observable
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Chain
from ketsmith.applications.vqe import layered_ansatz, vqe
from ketsmith.errors import KetsmithError
from ketsmith.synthesis.preparation import prepare

RESTARTS = 10  # of the search for the mean field
CONVERGED_WITHIN = 1e-3
LAYERS = (2, 3)


def singlets(qubits: int) -> np.ndarray:
    """(|01> − |10>)/√2 on qubits 0 and 1, 2 and 3, and so on."""
    if qubits % 2:
        raise KetsmithError(f"singlets need an even number of qubits, not {qubits}.")
    return reduce(np.kron, [np.array([0, 1, -1, 0]) / np.sqrt(2)] * (qubits // 2))


def mean_field(hamiltonian: SparsePauliOp, seed: int = 0) -> np.ndarray:
    """The product state of lowest energy, found from the qubits' Bloch vectors alone."""
    hamiltonian = checked_observable(hamiltonian)
    qubits, rng = hamiltonian.num_qubits, np.random.default_rng(seed)
    letters = hamiltonian.paulis.x + 2 * hamiltonian.paulis.z  # I, X, Z, Y
    weights = np.where(letters.any(axis=1), hamiltonian.coeffs.real, 0)
    weights /= np.abs(weights).max() or 1  # SciPy's tolerances are absolute

    def energy(angles: np.ndarray) -> float:
        polar, around = angles.reshape(2, qubits)
        x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
        means = np.array([np.ones(qubits), x, np.cos(polar), y])
        return weights @ means[letters, np.arange(qubits)].prod(axis=1)

    fits = [minimize(energy, rng.uniform(0, 2 * np.pi, 2 * qubits)) for _ in range(RESTARTS)]
    polar, around = min(fits, key=lambda fit: fit.fun).x.reshape(2, qubits)
    return reduce(
        np.kron, np.array([np.cos(polar / 2), np.exp(1j * around) * np.sin(polar / 2)]).T[::-1]
    )


def run(settings: Chain, output: Path) -> None:
    """Stage: what does a prepared starting state save VQE?"""
    hamiltonian = heisenberg(4, settings.couplings, settings.fields)
    record, ground = Record("warm-start"), ground_energy(hamiltonian)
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
