"""A circuit's energy, freed of the Hamiltonian's units and of the parameters'."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp

from ketsmith.applications.parameter_shift import Expectation


class Landscape:
    """A height is the energy less its constant, over the sum of the other terms' |coefficients|.

    A point holds each parameter in radians of the rotation that it turns fastest.
    """

    def __init__(
        self, circuit: QuantumCircuit, hamiltonian: SparsePauliOp, shots: int | None, seed: int
    ) -> None:
        varies = (hamiltonian.paulis.x | hamiltonian.paulis.z).any(axis=1)
        self.constant = float(hamiltonian.coeffs.real[~varies].sum())
        weights = np.where(varies, hamiltonian.coeffs.real, 0)
        self.unit = float(np.abs(weights).sum()) or 1.0
        weights = weights / self.unit
        self.f = Expectation(circuit, SparsePauliOp(hamiltonian.paulis, weights), shots, seed)
        # The most that a measured height's standard deviation can be.
        self.noise = float(np.linalg.norm(weights) / np.sqrt(shots)) if shots else 0.0
        # Angles are nearly always linear in the parameters, and then any point serves.
        speeds = np.abs(self.f.program.jacobian(np.linspace(0.5, 0.7, circuit.num_parameters)))
        fastest = speeds.max(axis=0, initial=0)
        self.radians = np.where(fastest > 0, fastest, 1)
        # How far a parameter must go to turn its slowest rotation by a radian.
        self.reach = self.radians / np.where(speeds > 0, speeds, self.radians).min(
            axis=0, initial=np.inf
        )
        # A parameter that turns k rotations can curve the landscape k² times as much.
        self.stiffness = np.maximum(speeds.sum(axis=0) / self.radians, 1) ** 2

    def parameters(self, point: np.ndarray) -> np.ndarray:
        return point / self.radians

    def height(self, point: np.ndarray) -> float:
        return self.f(self.parameters(point))

    def gradient(self, point: np.ndarray) -> np.ndarray:
        return self.f.gradient(self.parameters(point)) / self.radians

    def energy(self, height: float) -> float:
        return self.constant + self.unit * height
