"""A support vector machine with a fidelity kernel (Havlíček et al., Nature 567, 209)."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from qiskit import QuantumCircuit
from sklearn.svm import SVC
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from ketsmith.applications.classifier import QuantumClassifier
from ketsmith.quantum.parametric import Program
from ketsmith.synthesis.preparation import prepare

NO_ANGLES = np.empty((1, 0))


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


def all_zero_probabilities(
    rows: Sequence[QuantumCircuit], columns: Sequence[QuantumCircuit]
) -> np.ndarray:
    """Run each row's circuit, then the inverse of each column's, and look for |0...0>."""
    states = np.hstack([Program(circuit).run(NO_ANGLES) for circuit in rows])
    returned = [Program(circuit.inverse()).run(NO_ANGLES, states)[0] for circuit in columns]
    return np.minimum(np.abs(np.array(returned).T) ** 2, 1)


class QuantumKernelSVC(QuantumClassifier):
    """An SVC on K(x, x') = |<Φ(x')|Φ(x)>|², exact or estimated from `shots`.

    Features are standardised and multiplied by `bandwidth`; with None they are used as they are.
    "havlicek" takes one qubit for each, centred on π. "amplitude" prepares (1, x₁, x₂, …),
    in which the 1 keeps the length and sign that normalising would lose.
    """

    _parameter_constraints: ClassVar = {
        "feature_map": [StrOptions({"havlicek", "amplitude"})],
        "bandwidth": [None, Interval(Real, 0, None, closed="neither")],
        "shots": [None, Interval(Integral, 1, None, closed="left")],
    }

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

    def _encode(self, X: np.ndarray) -> list[QuantumCircuit]:
        if self.bandwidth:
            X = self.bandwidth * self.scaler_.transform(X) + np.pi * (
                self.feature_map == "havlicek"
            )
        if self.feature_map == "havlicek":
            return [havlicek_map(x) for x in X]
        return [prepare([1, *x], pad=True) for x in X]

    def _kernel(self, rows: Sequence[QuantumCircuit], seed: int) -> np.ndarray:
        exact = all_zero_probabilities(rows, self.circuits_)
        return (
            np.random.default_rng(seed).binomial(self.shots, exact) / self.shots
            if self.shots
            else exact
        )

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._training_data(X, y)
        self.circuits_ = self._encode(X)
        self.seed_ = check_random_state(self.random_state).randint(2**31)
        kernel = self._kernel(self.circuits_, self.seed_)
        if self.shots:  # each pair is measured once, and noise can make eigenvalues negative
            values, vectors = np.linalg.eigh(kernel, UPLO="L")
            kernel = vectors * np.maximum(values, 0) @ vectors.T
        self.svm_ = SVC(kernel="precomputed", C=self.C).fit(kernel, labels)
        return self

    def kernel(self, X: Any) -> np.ndarray:
        """[sample, training sample]."""
        return self._kernel(self._encode(self._checked(X)), self.seed_ + 1)

    def decision_function(self, X: Any) -> np.ndarray:
        kernel = self.kernel(X)
        return self.svm_.decision_function(kernel)

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self.decision_function(X))

    def circuit(self, x: Any, other: Any) -> QuantumCircuit:
        """The circuit whose probability of all zeros is K(x, other)."""
        first, second = self._encode(self._checked([x, other]))
        return first.compose(second.inverse())
