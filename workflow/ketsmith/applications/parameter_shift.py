"""Expectation values, and their gradients by the parameter-shift rule."""

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QiskitError, QuantumCircuit
from qiskit.quantum_info import Operator, SparsePauliOp

from ketsmith.applications.parametric import Program
from ketsmith.applications.unrolling import pauli_sum
from ketsmith.errors import KetsmithError

AMPLITUDES_AT_ONCE = 2**20


def checked_observable(observable: object) -> SparsePauliOp:
    """A Hermitian sum of Pauli strings, from any of Qiskit's ways to write one."""
    try:
        if isinstance(observable, Operator | np.ndarray):
            observable = SparsePauliOp.from_operator(observable, atol=0, rtol=0)
        weights = np.asarray(pauli_sum(observable).coeffs, dtype=complex)
    except (QiskitError, TypeError, ValueError) as error:
        raise KetsmithError(
            f"the observable must be a SparsePauliOp whose coefficients are numbers: {error}"
        ) from None
    if not np.isfinite(weights).all():
        raise KetsmithError("the observable has a coefficient that is not finite.")
    if np.abs(weights.imag).max() > 1e-8 * np.abs(weights).max():
        raise KetsmithError("the observable is not Hermitian: its coefficients must be real.")
    return SparsePauliOp(pauli_sum(observable).paulis, weights.real)


class Expectation:
    """f(θ) = <0|U(θ)† H U(θ)|0>, with θ in the order of `circuit.parameters`.

    With `shots`, each Pauli term of H is measured that many times. `evaluations` counts the
    settings of the angles at which f was measured.
    """

    def __init__(
        self,
        circuit: QuantumCircuit,
        observable: SparsePauliOp,
        shots: int | None = None,
        seed: int = 0,
    ) -> None:
        observable = checked_observable(observable)
        if observable.num_qubits != circuit.num_qubits:
            raise KetsmithError(
                f"the observable has {observable.num_qubits} qubits and the circuit "
                f"{circuit.num_qubits}."
            )
        if shots is not None and shots < 1:
            raise KetsmithError(f"shots must be at least 1, or None for exact values, not {shots}.")
        self.program, self.shots, self.rng = Program(circuit), shots, np.random.default_rng(seed)
        self.weights = observable.coeffs.real if shots else np.ones(1)
        self.terms = [
            term.to_matrix(sparse=True) for term in (observable.paulis if shots else [observable])
        ]
        self.evaluations = 0

    def _measure(self, angles: np.ndarray) -> np.ndarray:
        self.evaluations += len(angles)
        values = []
        for batch in np.array_split(
            angles, 1 + (len(angles) << self.program.qubits) // AMPLITUDES_AT_ONCE
        ):
            states = self.program.run(batch)
            means = np.array(
                [np.sum(states.conj() * (term @ states), axis=0).real for term in self.terms]
            )
            if self.shots:
                means = (
                    2 * self.rng.binomial(self.shots, np.clip((1 + means) / 2, 0, 1)) / self.shots
                    - 1
                )
            values.append(self.weights @ means)
        return np.concatenate(values)

    def _checked(self, values: ArrayLike) -> np.ndarray:
        array = np.asarray(values, dtype=float)
        if array.shape != (len(self.program.parameters),):
            raise KetsmithError(
                f"the circuit has {len(self.program.parameters)} parameters, not {array.size}."
            )
        return array

    def __call__(self, values: ArrayLike) -> float:
        return float(self._measure(self.program.angles(self._checked(values))[None])[0])

    def gradient(self, values: ArrayLike) -> np.ndarray:
        """∂f/∂a = [f(a + π/2) − f(a − π/2)] / 2 for each rotation's angle a.

        The rule holds for one rotation at a time, so where gates share a parameter, each is
        shifted alone and the chain rule adds them up.
        """
        values = self._checked(values)
        angles = self.program.angles(values)
        shifts = np.pi / 2 * np.eye(len(angles))
        plus, minus = np.split(self._measure(np.concatenate([angles + shifts, angles - shifts])), 2)
        return (plus - minus) / 2 @ self.program.jacobian(values)
