"""What the quantum classifiers share as scikit-learn estimators."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class QuantumClassifier(ClassifierMixin, BaseEstimator):
    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The checked features, and the labels as indices into `classes_`."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The data has only one class, and a classifier needs two.")
        self.scaler_ = StandardScaler().fit(X)
        return X, labels

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]
