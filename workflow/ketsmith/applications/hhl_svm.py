"""The least-squares support vector machine, solved by HHL (Rebentrost, Mohseni and Lloyd, 2014)."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import rbf_kernel

from ketsmith.applications import hhl
from ketsmith.applications.classifier import (
    ScoringClassifier,
    fitted_sharpness,
    is_count,
    is_positive,
)
from ketsmith.applications.problems import classify
from ketsmith.applications.record import Record
from ketsmith.applications.settings import HhlSplits
from ketsmith.quantum.vectors import fidelity, normalised


class HHLSVC(ScoringClassifier):
    """Solves [[0, 1ᵀ], [1, K + I/C]] · (b, α) = (0, y) for the RBF kernel K of scaled features.

    The system must fit a simulated register, so a class with more than its share of `max_points`
    is replaced by that many k-means centres. More than two classes are told one from the rest.
    `solver="numpy"` solves the same system classically. `solutions_` holds the circuits.
    """

    def __init__(
        self,
        C: float = 5.0,
        gamma: float | None = None,
        max_points: int = 14,
        clock_qubits: int | None = None,
        solver: str = "hhl",
        random_state: Any = 0,
    ) -> None:
        self.C, self.gamma, self.max_points = C, gamma, max_points
        self.clock_qubits, self.solver, self.random_state = clock_qubits, solver, random_state

    def _centres(self, points: np.ndarray) -> np.ndarray:
        share, distinct = max(1, self.max_points // len(self.classes_)), np.unique(points, axis=0)
        if len(distinct) <= share:
            return distinct
        return KMeans(share, n_init=3, random_state=self.random_state).fit(points).cluster_centers_

    def fit(self, X: Any, y: Any) -> Self:
        most = 2**hhl.MAX_SYSTEM_QUBITS - 1
        self._require("C", is_positive(self.C), "a number above 0")
        self._require("gamma", self.gamma is None or is_positive(self.gamma), "None or above 0")
        self._require("max_points", is_count(self.max_points, 2, most), f"from 2 to {most}")
        self._require("solver", self.solver in ("hhl", "numpy"), "'hhl' or 'numpy'")
        X, labels = self._training_data(X, y)
        X, classes = self.scaler_.transform(X), range(len(self.classes_))
        centres = [self._centres(X[labels == label]) for label in classes]
        self.points_, owners = np.vstack(centres), np.repeat(classes, list(map(len, centres)))
        kernel = rbf_kernel(self.points_, gamma=self.gamma) + np.eye(len(owners)) / self.C
        self.matrix_ = np.pad(kernel, (1, 0), constant_values=1)
        self.matrix_[0, 0] = 0
        sides = [np.append(0, np.where(owners == label, 1, -1)) for label in classes]
        self.right_sides_ = np.array(sides[1:] if len(sides) == 2 else sides)
        if self.solver == "numpy":
            self.weights_ = np.linalg.solve(self.matrix_, self.right_sides_.T)
        else:
            self.solutions_ = [
                hhl.solve(self.matrix_, b, self.clock_qubits) for b in self.right_sides_
            ]
            self.weights_ = np.array([solution.x for solution in self.solutions_]).T
        self.sharpness_ = fitted_sharpness(self._scores(X), labels)
        return self

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        kernel = rbf_kernel(scaled, self.points_, gamma=self.gamma)
        scores = self.weights_[0] + kernel @ self.weights_[1:]
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def decision_function(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self._scores(self.scaler_.transform(X))


def run(settings: HhlSplits, output: Path) -> None:
    """Stage: the least-squares SVM by HHL, against NumPy's solution of the same system."""
    record = Record("hhl-svm")
    trials = [(problem, "HHL", HHLSVC()) for problem in ("circle", "breast-cancer")]
    for setting, seed, model, data in classify(settings, record, trials, drawn={}):
        classical = clone(model).set_params(solver="numpy").fit(data.X_train, data.y_train)
        expected = normalised(classical.weights_[:, 0])
        record.add(
            setting,
            seed,
            solution_fidelity=float(fidelity(expected, normalised(model.weights_[:, 0]))),
            same_labels=np.mean(model.predict(data.X_test) == classical.predict(data.X_test)),
            success_probability=model.solutions_[0].success_probability,
            qubits=model.solutions_[0].circuit.num_qubits,
        )
        for clock in settings.clock_qubits if setting.startswith("circle") else ():
            solution = hhl.solve(model.matrix_, model.right_sides_[0], clock)
            counts = solution.gate_counts()
            measured = {
                "fidelity": float(fidelity(expected, normalised(solution.x))),
                "success": solution.success_probability,
                "gates": sum(counts.values()),
                "cx": counts["cx"],
            }
            record.plots.append({"clock_qubits": clock, "size": len(expected), **measured})
    record.write(output, **asdict(settings))
