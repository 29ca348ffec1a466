"""The data re-uploading classifier (Pérez-Salinas et al., Quantum 4, 226)."""

from dataclasses import asdict
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from scipy.optimize import minimize
from sklearn.utils import check_random_state

from ketsmith.applications.classifier import QuantumClassifier, is_count
from ketsmith.applications.parametric import Program
from ketsmith.applications.problems import classify
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Splits


def label_states(classes: int) -> np.ndarray:
    """One-qubit states far apart: the poles, a triangle, a tetrahedron, or else a spiral."""
    index = np.arange(classes)
    if classes <= 3:
        polar, around = 2 * np.pi * index / classes, 0.0 * index
    elif classes == 4:
        polar, around = np.where(index > 0, np.arccos(-1 / 3), 0), 2 * np.pi * index / 3
    else:
        polar, around = np.arccos(1 - (2 * index + 1) / classes), np.pi * (3 - 5**0.5) * index
    return np.stack([np.cos(polar / 2), np.exp(1j * around) * np.sin(polar / 2)], axis=1)


class ReuploadingClassifier(QuantumClassifier):
    """Each layer turns each qubit by angles θ + w·x, three features to an RY, RZ, RY.

    Training minimises Σ (1 − fidelity of qubit 0 with its class's state). Of two classes, the
    first is chosen if P(0) > `threshold`; of more, the one whose state is closest. With
    `entangle`, CZs follow every layer but the last.
    """

    def __init__(
        self,
        layers: int = 4,
        qubits: int = 1,
        entangle: bool = True,
        threshold: float = 0.5,
        restarts: int = 3,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.layers, self.qubits, self.entangle = layers, qubits, entangle
        self.threshold, self.restarts, self.max_iter = threshold, restarts, max_iter
        self.random_state = random_state

    def _template(self) -> QuantumCircuit:
        blocks = -(-self.n_features_in_ // 3)
        circuit = QuantumCircuit(self.qubits)
        angles = iter(ParameterVector("a", 3 * blocks * self.qubits * self.layers))
        for layer in range(self.layers):
            for qubit in np.repeat(range(self.qubits), blocks):
                for rotate in circuit.ry, circuit.rz, circuit.ry:
                    rotate(next(angles), qubit)
            if self.entangle and layer + 1 < self.layers:
                for qubit in range(layer % 2 if self.qubits > 2 else 0, self.qubits - 1, 2):
                    circuit.cz(qubit, qubit + 1)
        return circuit

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        """The feature that each rotation carries."""
        padded = np.pad(self.scaler_.transform(X), ((0, 0), (0, -X.shape[1] % 3)))
        return np.tile(padded, self.qubits * self.layers)

    def fit(self, X: Any, y: Any) -> Self:
        for name in ("layers", "restarts", "max_iter"):
            self._require(name, is_count(getattr(self, name)), "a whole number from 1")
        self._require("qubits", is_count(self.qubits, 1, 10), "a whole number from 1 to 10")
        valid = isinstance(self.threshold, Real) and 0 <= self.threshold <= 1
        self._require("threshold", valid, "a number from 0 to 1")
        X, labels = self._training_data(X, y)
        program, inputs = Program(self._template()), self._inputs(X)
        wanted = label_states(len(self.classes_))[labels].T

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            offsets, scales = np.split(weights, 2)
            angles = offsets + scales * inputs
            states = program.run(angles)
            overlaps = np.sum(wanted.conj() * states.reshape(-1, 2, len(X)), axis=1, keepdims=True)
            slopes = -program.backpropagate(
                angles, states, (wanted * overlaps).reshape(states.shape)
            )
            gradient = np.concatenate([slopes.mean(axis=0), (slopes * inputs).mean(axis=0)])
            return 1 - np.sum(np.abs(overlaps) ** 2) / len(X), gradient

        rng, size = check_random_state(self.random_state), inputs.shape[1]
        starts = [
            np.append(rng.uniform(-np.pi, np.pi, size), rng.normal(0, 0.3, size))
            for _ in range(self.restarts)
        ]
        options = {"maxiter": self.max_iter}
        fits = [
            minimize(cost, start, jac=True, method="L-BFGS-B", options=options) for start in starts
        ]
        best = min(fits, key=lambda fit: fit.fun)
        self.offsets_, self.scales_ = np.split(best.x, 2)
        self.cost_, self.n_iter_ = best.fun, max(1, best.nit)
        return self

    def _angles(self, X: Any) -> np.ndarray:
        inputs = self._inputs(self._checked(X))
        return self.offsets_ + self.scales_ * inputs

    def fidelities(self, X: Any) -> np.ndarray:
        """[sample, class]. With two classes, these are P(0) and P(1) of qubit 0."""
        angles = self._angles(X)
        states = Program(self._template()).run(angles).reshape(-1, 2, len(angles))
        return np.sum(np.abs(label_states(len(self.classes_)).conj() @ states) ** 2, axis=0).T

    def predict_proba(self, X: Any) -> np.ndarray:
        """The fidelities as shares of their sum. They are what is measured, and not calibrated."""
        fidelities = self.fidelities(X)
        return fidelities / fidelities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        fidelities = self.fidelities(X)
        if len(self.classes_) == 2:
            return self.classes_[(fidelities[:, 0] <= self.threshold).astype(int)]
        return self.classes_[fidelities.argmax(axis=1)]

    def circuit(self, x: Any) -> QuantumCircuit:
        """The trained circuit for one sample. Qubit 0 is the one to measure."""
        angles = self._angles(np.reshape(x, (1, -1)))[0]
        return self._template().assign_parameters(angles)


def run(settings: Splits, output: Path) -> None:
    """Stage: the classifier by layers, qubits and entanglers."""
    record = Record("reuploading")
    trials = [
        ("circle", f"1 qubit, {n} layer{'s' if n > 1 else ''}", ReuploadingClassifier(n))
        for n in (1, 2, 4, 8)
    ]
    trials += [
        ("rings", "1 qubit, 8 layers", ReuploadingClassifier(8)),
        ("rings", "2 qubits, 8 layers", ReuploadingClassifier(8, 2, entangle=False)),
        ("rings", "2 entangled, 8 layers", ReuploadingClassifier(8, 2)),
    ]
    drawn = {f"{problem}: {name}": 80 for problem, name, _ in trials}
    trials.append(("breast-cancer", "1 qubit, 4 layers", ReuploadingClassifier(4)))
    for setting, seed, model, _ in classify(settings, record, trials, drawn):
        record.add(setting, seed, training_cost=model.cost_)
    record.write(output, **asdict(settings))
