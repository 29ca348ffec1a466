"""The variational quantum eigensolver (Peruzzo et al., 2014)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import SparsePauliOp
from scipy.optimize import OptimizeResult, minimize

from ketsmith.applications.parameter_shift import Expectation
from ketsmith.errors import KetsmithError

OPTIMIZERS = ("gradient-descent", "nelder-mead")
MOMENTUM = 0.9
SIMPLEX_SIZE = 0.5  # radians


def heisenberg(sites: int = 4, couplings: ArrayLike = 1, fields: ArrayLike = 0) -> SparsePauliOp:
    """The open chain Σ (Jx·XX + Jy·YY + Jz·ZZ) + Σ h·Z, in Pauli operators.

    `couplings` is one number or (Jx, Jy, Jz), and `fields` one number or one for each site.
    """
    if np.size(couplings) not in (1, 3) or np.size(fields) not in (1, sites):
        raise KetsmithError(f"give 1 or 3 couplings, and 1 or {sites} fields.")
    bonds = zip(("XX", "YY", "ZZ"), np.broadcast_to(couplings, 3), strict=True)
    terms = [(pair, [site, site + 1], j) for pair, j in bonds for site in range(sites - 1)]
    terms += [("Z", [site], h) for site, h in enumerate(np.broadcast_to(fields, sites))]
    return SparsePauliOp.from_sparse_list(terms, sites)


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
    circuit: QuantumCircuit  # with the angles of the last step
    energies: list[float]  # after each step
    evaluations: list[int]  # circuits run up to each step

    @property
    def energy(self) -> float:
        return self.energies[-1]


def vqe(
    hamiltonian: SparsePauliOp,
    ansatz: QuantumCircuit | None = None,
    start: QuantumCircuit | None = None,
    optimizer: str = "gradient-descent",
    steps: int = 500,
    rate: float = 0.5,
    spread: float | None = None,
    stop_below: float = -np.inf,
    shots: int | None = None,
    seed: int = 0,
) -> Minimum:
    """Minimise the energy of `start` followed by `ansatz` (by default three layers).

    The first angles are uniform within ±`spread`: by default π, or 0.1 after a `start`. Gradient
    descent has momentum, and its `rate` is divided by the sum of the Hamiltonian's |coefficients|.
    """
    if optimizer not in OPTIMIZERS:
        raise KetsmithError(
            f"the optimizer must be one of {', '.join(OPTIMIZERS)}, not {optimizer}."
        )
    circuit = layered_ansatz(hamiltonian.num_qubits, 3) if ansatz is None else ansatz
    circuit = circuit if start is None else start.compose(circuit)
    energy = Expectation(circuit, hamiltonian, shots, seed)
    spread = (np.pi if start is None else 0.1) if spread is None else spread
    values = np.random.default_rng(seed).uniform(-spread, spread, circuit.num_parameters)
    energies, evaluations = [energy(values)], [1]

    def record(value: float) -> bool:
        energies.append(value)
        evaluations.append(energy.evaluations)
        return value < stop_below

    if optimizer == "gradient-descent":
        varying = hamiltonian.coeffs[(hamiltonian.paulis.x | hamiltonian.paulis.z).any(axis=1)]
        velocity, scale = np.zeros_like(values), np.abs(varying).sum() or 1
        for _ in range(steps):
            velocity = MOMENTUM * velocity - rate / scale * energy.gradient(values)
            values = values + velocity
            if record(energy(values)):
                break
    else:

        def after_step(intermediate_result: OptimizeResult) -> None:
            if record(float(intermediate_result.fun)):
                raise StopIteration

        simplex = values + SIMPLEX_SIZE * np.eye(len(values) + 1, len(values), -1)
        options = {"maxiter": steps, "adaptive": True, "initial_simplex": simplex, "fatol": 1e-9}
        values = minimize(
            energy, values, method="Nelder-Mead", callback=after_step, options=options
        ).x
    return Minimum(circuit.assign_parameters(values), energies, evaluations)
