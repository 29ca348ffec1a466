"""A support vector machine with a fidelity kernel (Havlíček et al., Nature 567, 209)."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from qiskit import QuantumCircuit
from scipy.linalg import hadamard
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC
from sklearn.utils import check_random_state, gen_batches

from ketsmith.applications.classifier import (
    ClassifierError,
    ScoringClassifier,
    fitted_sharpness,
    is_count,
    is_positive,
)
from ketsmith.applications.parametric import MAX_QUBITS
from ketsmith.quantum.vectors import normalised
from ketsmith.synthesis.preparation import prepare

AMPLITUDES_AT_ONCE = 2**23
CALIBRATION_FOLDS = 5


def havlicek_map(x: np.ndarray) -> QuantumCircuit:
    """Twice: H on every qubit, then exp(i·Σ x_j Z_j + i·Σ (π − x_j)(π − x_k) Z_j Z_k)."""
    circuit = QuantumCircuit(len(x))
    for _ in range(2):
        for qubit, value in enumerate(x):
            circuit.h(qubit)
            circuit.rz(-2 * value, qubit)
        for j, k in combinations(range(len(x)), 2):
            circuit.rzz(-2 * (np.pi - x[j]) * (np.pi - x[k]), j, k)
    return circuit


def havlicek_states(X: np.ndarray) -> np.ndarray:
    """The state of `havlicek_map` for each row: its gates but H make one diagonal matrix."""
    qubits = X.shape[1]
    signs = 1 - 2 * (np.arange(2**qubits) >> np.arange(qubits)[:, None] & 1)
    offsets = np.pi - X
    # The sum over pairs is half the square of the whole sum, up to a global phase.
    diagonal = np.exp(1j * (X @ signs + (offsets @ signs) ** 2 / 2))
    # H on every qubit is the Kronecker product of H on the upper half and on the lower.
    upper, lower = hadamard(2 ** (qubits // 2)), hadamard(2 ** (qubits - qubits // 2))
    mixed = upper @ diagonal.reshape(len(X), len(upper), len(lower)) @ lower
    return diagonal * mixed.reshape(len(X), -1) / 2**qubits


def amplitude_states(X: np.ndarray) -> np.ndarray:
    return normalised(np.pad(X, ((0, 0), (1, 0)), constant_values=1))


class QuantumKernelSVC(ScoringClassifier):
    """An SVC on K(x, x') = |<Φ(x')|Φ(x)>|², exact or estimated from `shots`.

    Features are standardised and multiplied by `bandwidth`; with None they are used as they are.
    "havlicek" takes one qubit for each, centred on π. "amplitude" prepares (1, x₁, x₂, …),
    in which the 1 keeps the length and sign that normalising would lose.
    """

    def __init__(
        self,
        feature_map: str = "havlicek",
        bandwidth: float | None = 0.3,
        C: float = 10.0,
        shots: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.feature_map, self.bandwidth, self.C = feature_map, bandwidth, C
        self.shots, self.random_state = shots, random_state

    def _encode(self, X: np.ndarray) -> np.ndarray:
        if self.bandwidth is None:
            return X.copy()
        centre = np.pi if self.feature_map == "havlicek" else 0
        return centre + self.bandwidth * self.scaler_.transform(X)

    def _kernel(self, rows: np.ndarray, seed: int) -> np.ndarray:
        if self.feature_map == "havlicek":
            states, width = havlicek_states, 2**self.n_features_in_
        else:
            states, width = amplitude_states, 1 + self.n_features_in_
        exact, batch = np.empty((len(rows), len(self.encoded_))), -(-AMPLITUDES_AT_ONCE // width)
        for across in gen_batches(len(self.encoded_), batch):
            bras = states(self.encoded_[across]).conj().T
            for down in gen_batches(len(rows), batch):
                exact[down, across] = np.minimum(np.abs(states(rows[down]) @ bras) ** 2, 1)
        if self.shots is None:
            return exact
        return np.random.default_rng(seed).binomial(self.shots, exact) / self.shots

    def _held_out_scores(self, kernel: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """An SVM is too sure of the points that it was trained on."""
        folds = min(CALIBRATION_FOLDS, np.bincount(labels).min())
        if folds < 2:
            return self.svm_.decision_function(kernel)
        split = StratifiedKFold(folds, shuffle=True, random_state=self.seed_)
        return cross_val_predict(self.svm_, kernel, labels, cv=split, method="decision_function")

    def fit(self, X: Any, y: Any) -> Self:
        known = self.feature_map in ("havlicek", "amplitude")
        self._require("feature_map", known, "'havlicek' or 'amplitude'")
        valid = self.bandwidth is None or is_positive(self.bandwidth)
        self._require("bandwidth", valid, "None or a number above 0")
        self._require("C", is_positive(self.C), "a number above 0")
        self._require("shots", self.shots is None or is_count(self.shots), "None or a count")
        X, labels = self._training_data(X, y)
        if self.feature_map == "havlicek" and X.shape[1] > MAX_QUBITS:
            raise ClassifierError(
                f"Havlíček's map takes a qubit for each of {X.shape[1]} features, and the limit is "
                f"{MAX_QUBITS}; reduce them, as with PCA, or use feature_map='amplitude'."
            )
        self.encoded_ = self._encode(X)
        self.seed_ = check_random_state(self.random_state).randint(2**31)
        kernel = self._kernel(self.encoded_, self.seed_)
        if self.shots:  # each pair is measured once, and noise can make eigenvalues negative
            values, vectors = np.linalg.eigh(kernel, UPLO="L")
            kernel = vectors * np.maximum(values, 0) @ vectors.T
        self.svm_ = SVC(kernel="precomputed", C=self.C).fit(kernel, labels)
        self.sharpness_ = fitted_sharpness(self._held_out_scores(kernel, labels), labels)
        return self

    def kernel(self, X: Any) -> np.ndarray:
        """[sample, training sample]."""
        return self._kernel(self._encode(self._checked(X)), self.seed_ + 1)

    def decision_function(self, X: Any) -> np.ndarray:
        kernel = self.kernel(X)
        return self.svm_.decision_function(kernel)

    def circuit(self, x: Any, other: Any) -> QuantumCircuit:
        """The circuit whose probability of all zeros is K(x, other)."""
        first, second = (
            havlicek_map(row) if self.feature_map == "havlicek" else prepare([1, *row], pad=True)
            for row in self._encode(self._checked([x, other]))
        )
        return first.compose(second.inverse())
