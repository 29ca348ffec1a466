"""Expectation values, and their gradients by the parameter-shift rule."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import Operator, SparsePauliOp

from ketsmith.applications.heisenberg import heisenberg
from ketsmith.applications.parametric import Program
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Repeats
from ketsmith.applications.unrolling import pauli_sum
from ketsmith.errors import KetsmithError
from ketsmith.seeds import stream

AMPLITUDES_AT_ONCE = 2**20
# The experiment's random circuits.
QUBITS, GATES, PARAMETERS = 4, 24, 8  # so that each parameter is shared by about three gates
SHOTS = (10, 100, 1000, 10_000, 100_000)
TRIALS = 20
Turn = tuple[str, list[int], int, float]  # Pauli letters, qubits, parameter and its factor


def checked_observable(observable: object) -> SparsePauliOp:
    """A Hermitian sum of Pauli strings, from any of Qiskit's ways to write one."""
    try:
        if isinstance(observable, Operator | np.ndarray):
            observable = SparsePauliOp.from_operator(observable, atol=0, rtol=0)
        terms = pauli_sum(observable)
        weights = np.asarray(terms.coeffs, dtype=complex)
    except (QiskitError, TypeError, ValueError) as error:
        raise KetsmithError(
            f"the observable must be a SparsePauliOp whose coefficients are numbers: {error}"
        ) from None
    if not np.isfinite(weights).all():
        raise KetsmithError("the observable has a coefficient that is not finite.")
    if np.abs(weights.imag).max() > 1e-8 * np.abs(weights).max():
        raise KetsmithError("the observable is not Hermitian: its coefficients must be real.")
    return SparsePauliOp(terms.paulis, weights.real)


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


def random_rotations(rng: np.random.Generator) -> list[Turn]:
    letters = rng.choice(["X", "Y", "Z", "XX", "YY", "ZZ"], GATES).tolist()
    return [
        (
            pauli,
            rng.permutation(QUBITS)[: len(pauli)].tolist(),
            index % PARAMETERS,
            rng.uniform(0.5, 2),
        )
        for index, pauli in enumerate(letters)
    ]


def circuit_of(rotations: list[Turn]) -> QuantumCircuit:
    circuit, theta = QuantumCircuit(QUBITS), ParameterVector("θ", PARAMETERS)
    for pauli, wires, parameter, factor in rotations:
        getattr(circuit, f"r{pauli.lower()}")(factor * theta[parameter], *wires)
    return circuit


def automatic_gradient(
    rotations: list[Turn], observable: SparsePauliOp, values: np.ndarray
) -> np.ndarray:
    """By torch, through dense matrix exponentials that share no code with the rule's simulator."""
    import torch  # slow to import, and only the experiment needs it

    theta = torch.tensor(values, requires_grad=True)
    state = torch.eye(2**QUBITS, dtype=torch.cdouble)[0]
    for pauli, wires, parameter, factor in rotations:
        generator = Operator(SparsePauliOp.from_sparse_list([(pauli, wires, 1)], QUBITS)).data
        state = (
            torch.matrix_exp(-0.5j * factor * theta[parameter] * torch.tensor(generator)) @ state
        )
    energy = torch.vdot(state, torch.tensor(observable.to_matrix()) @ state).real
    return torch.autograd.grad(energy, theta)[0].numpy()


def run(settings: Repeats, output: Path) -> None:
    """Stage: the rule against automatic differentiation, and under shot noise."""
    record, observable = Record("parameter-shift"), heisenberg(QUBITS)
    for seed in range(settings.seeds):
        rng = stream(seed, "parameter-shift")
        rotations, values = random_rotations(rng), rng.uniform(-np.pi, np.pi, PARAMETERS)
        circuit, expected = circuit_of(rotations), automatic_gradient(rotations, observable, values)
        exact = Expectation(circuit, observable).gradient(values)
        record.add("exact", seed, gradient_error=np.abs(exact - expected).max())
        errors = []
        for shots in SHOTS:
            noisy = Expectation(circuit, observable, shots, int(rng.integers(2**31)))
            errors.append(
                np.mean([(noisy.gradient(values) - expected) ** 2 for _ in range(TRIALS)]) ** 0.5
            )
            record.add(f"{shots} shots", seed, gradient_error=errors[-1])
        record.add(
            "with shots", seed, error_exponent=np.polyfit(np.log(SHOTS), np.log(errors), 1)[0]
        )
        record.plots.append({"shots": SHOTS, "errors": errors})
    record.write(output, **asdict(settings))
