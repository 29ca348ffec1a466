"""Stage: the parameter-shift rule against automatic differentiation, and under shot noise."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import Operator, SparsePauliOp

from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Repeats
from ketsmith.applications.parameter_shift import Expectation
from ketsmith.applications.vqe import heisenberg
from ketsmith.seeds import stream

QUBITS, GATES, PARAMETERS = 4, 24, 8  # so that each parameter is shared by about three gates
SHOTS = (10, 100, 1000, 10_000, 100_000)
TRIALS = 20
Rotation = tuple[str, list[int], int, float]  # Pauli letters, qubits, parameter and its factor


def random_rotations(rng: np.random.Generator) -> list[Rotation]:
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


def circuit_of(rotations: list[Rotation]) -> QuantumCircuit:
    circuit, theta = QuantumCircuit(QUBITS), ParameterVector("θ", PARAMETERS)
    for pauli, wires, parameter, factor in rotations:
        getattr(circuit, f"r{pauli.lower()}")(factor * theta[parameter], *wires)
    return circuit


def automatic_gradient(
    rotations: list[Rotation], observable: SparsePauliOp, values: np.ndarray
) -> np.ndarray:
    """By torch, through dense matrix exponentials that share no code with the rule's simulator."""
    theta, state = (
        torch.tensor(values, requires_grad=True),
        torch.eye(2**QUBITS, dtype=torch.cdouble)[0],
    )
    for pauli, wires, parameter, factor in rotations:
        generator = Operator(SparsePauliOp.from_sparse_list([(pauli, wires, 1)], QUBITS)).data
        state = (
            torch.matrix_exp(-0.5j * factor * theta[parameter] * torch.tensor(generator)) @ state
        )
    energy = torch.vdot(state, torch.tensor(observable.to_matrix()) @ state).real
    return torch.autograd.grad(energy, theta)[0].numpy()


def run(settings: Repeats, output: Path) -> None:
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
