"""A support vector machine with a fidelity kernel (Havlíček et al., Nature 567, 209)."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from qiskit import QuantumCircuit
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
from ketsmith.applications.feature_maps import amplitude_states, havlicek_map, havlicek_states
from ketsmith.applications.parametric import MAX_QUBITS
from ketsmith.applications.problems import classify
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Splits
from ketsmith.synthesis.preparation import prepare

AMPLITUDES_AT_ONCE = 2**23
CALIBRATION_FOLDS = 5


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


def run(settings: Splits, output: Path) -> None:
    """Stage: the fidelity-kernel SVM, with each feature map."""
    record, amplitude = Record("kernel-svm"), QuantumKernelSVC("amplitude")
    trials = [
        ("havlicek", "Havlíček's map", QuantumKernelSVC(bandwidth=None)),
        ("havlicek", "Havlíček's map, 100 shots", QuantumKernelSVC(bandwidth=None, shots=100)),
        ("circle", "amplitude encoding", amplitude),
    ]
    drawn = {
        f"{problem}: {name}": 80 if problem == "havlicek" else 30 for problem, name, _ in trials
    }
    trials += [
        ("breast-cancer", "Havlíček's map", QuantumKernelSVC()),
        ("breast-cancer", "amplitude encoding", amplitude),
    ]
    for setting, seed, model, _ in classify(settings, record, trials, drawn):
        record.add(setting, seed, support_vectors=len(model.svm_.support_))
    record.write(output, **asdict(settings))
