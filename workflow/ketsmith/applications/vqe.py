"""The variational quantum eigensolver (Peruzzo et al., 2014)."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import SparsePauliOp

from ketsmith.applications.heisenberg import ground_energy, heisenberg
from ketsmith.applications.optimizers import (
    OPTIMIZERS,
    SMALL_ANGLES,
    Landscape,
    Optimizer,
    Search,
    gradient_descent,
    with_restarts,
)
from ketsmith.applications.parameter_shift import checked_observable
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Chain
from ketsmith.errors import KetsmithError

# A step of Nelder-Mead runs one or two circuits, and one of gradient descent about a hundred.
STEPS_PER_GRADIENT_STEP = {"gradient-descent": 1, "nelder-mead": 40}
POINTS_KEPT = 500


def layered_ansatz(qubits: int, layers: int) -> QuantumCircuit:
    """RY and RZ on every qubit, then RXX, RYY and RZZ on every bond of a line. At angles of 0 it
    does nothing, so it keeps a good starting state."""
    circuit = QuantumCircuit(qubits)
    angles = iter(ParameterVector("θ", layers * (5 * qubits - 3)))
    for _ in range(layers):
        for qubit in range(qubits):
            circuit.ry(next(angles), qubit)
            circuit.rz(next(angles), qubit)
        for qubit in [*range(1, qubits - 1, 2), *range(0, qubits - 1, 2)]:
            for rotate in circuit.rxx, circuit.ryy, circuit.rzz:
                rotate(next(angles), qubit, qubit + 1)
    return circuit


@dataclass(frozen=True)
class Minimum:
    circuit: QuantumCircuit  # with the best angles that were found
    energies: list[float]  # the best after each step
    evaluations: list[int]  # circuits run up to each step

    @property
    def energy(self) -> float:
        return self.energies[-1]


def _chosen(optimizer: str | None, rate: float | None, shots: int | None) -> Optimizer:
    if optimizer is None:  # noise would mislead the line search of BFGS
        optimizer = "bfgs" if shots is None and rate is None else "gradient-descent"
    if optimizer not in OPTIMIZERS:
        raise KetsmithError(
            f"the optimizer must be one of {', '.join(OPTIMIZERS)}, not {optimizer}."
        )
    if optimizer == "bfgs" and shots is not None:
        raise KetsmithError("bfgs needs exact energies; with shots, use gradient-descent.")
    if optimizer != "gradient-descent" or rate is None:
        return OPTIMIZERS[optimizer]
    if not 0 < rate < np.inf:
        raise KetsmithError(f"the rate must be a number above 0, not {rate}.")
    return partial(gradient_descent, rate=rate)


def _joined(start: QuantumCircuit | None, ansatz: QuantumCircuit) -> QuantumCircuit:
    if start is None:
        return ansatz
    if not isinstance(start, QuantumCircuit):
        raise KetsmithError("the start must be a circuit; `prepare(state)` makes one of a state.")
    if start.num_qubits < ansatz.num_qubits:
        raise KetsmithError(
            f"the start has {start.num_qubits} qubits and the ansatz {ansatz.num_qubits}."
        )
    return start.compose(ansatz)


def vqe(
    hamiltonian: SparsePauliOp,
    ansatz: QuantumCircuit | None = None,
    start: QuantumCircuit | None = None,
    optimizer: str | None = None,
    steps: int = 500,
    rate: float | None = None,
    spread: float | None = None,
    stop_below: float = -np.inf,
    shots: int | None = None,
    seed: int = 0,
    restarts: bool = True,
) -> Minimum:
    """Minimise the energy of `start` followed by `ansatz` (by default three layers).

    The optimizer is BFGS, or gradient descent if there are `shots` or a first `rate`. The first
    angles are uniform within ±`spread` radians: by default π, or 0.1 after a `start`. With
    `restarts`, a descent that ends or stalls is followed by another, within the same `steps`.
    """
    descend, hamiltonian = _chosen(optimizer, rate, shots), checked_observable(hamiltonian)
    circuit = _joined(
        start, layered_ansatz(hamiltonian.num_qubits, 3) if ansatz is None else ansatz
    )
    landscape, rng = Landscape(circuit, hamiltonian, shots, seed), np.random.default_rng(seed)
    if spread is None:
        spread = np.pi if start is None else SMALL_ANGLES
    first = rng.uniform(-spread, spread, circuit.num_parameters)
    search = Search(landscape, first, steps, stop_below)
    if landscape.f.program.expressions and not search.over:
        if restarts:
            with_restarts(descend, search, spread, rng)
        else:
            descend(search, first)
        if shots:
            search.measure_again()
    best = circuit.assign_parameters(landscape.parameters(search.point))
    return Minimum(best, search.energies, search.evaluations)


def run(settings: Chain, output: Path) -> None:
    """Stage: VQE on the Heisenberg chain, by gradient descent and by Nelder-Mead."""
    hamiltonian = heisenberg(4, settings.couplings, settings.fields)
    record, ground = Record("vqe"), ground_energy(hamiltonian)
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
