"""What the quantum classifiers share as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ketsmith.errors import KetsmithError


class ClassifierError(KetsmithError, ValueError):
    """scikit-learn's tools expect a ValueError of a bad setting or bad data."""


def is_count(value: object, least: int = 1, most: float = np.inf) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


def is_positive(value: object) -> bool:
    return isinstance(value, Real) and float(value) > 0


def _by_class(scores: np.ndarray) -> np.ndarray:
    """Of two classes, a decision function scores only the second."""
    return np.stack([np.zeros_like(scores), scores], axis=1) if scores.ndim == 1 else scores


def fitted_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor on the scores whose softmax fits the labels best (temperature scaling).

    It keeps the scores' order, so the likeliest class is the predicted one. As in Platt's method,
    each class's labels count as a little uncertain, or separable data would give only 0 and 1.
    """
    scores = _by_class(scores)
    classes, size = scores.shape[1], np.abs(scores).max() or 1
    counts = np.bincount(labels)[labels, None]
    wanted = (counts * np.eye(classes)[labels] + 1) / (counts + classes)

    def loss(exponent: float) -> float:
        return -np.sum(wanted * log_softmax(np.exp(exponent) / size * scores, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 8)).x) / size)


class QuantumClassifier(ClassifierMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _require(self, name: str, valid: bool, wanted: str) -> None:
        if not valid:
            raise ClassifierError(
                f"{type(self).__name__}'s {name} must be {wanted}, not {getattr(self, name)!r}."
            )

    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The checked features, and the labels as indices into `classes_`."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        X = X.toarray() if sparse.issparse(X) else X
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ClassifierError("The data has only one class, and a classifier needs two.")
        self.scaler_ = StandardScaler().fit(X)
        return X, labels

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return X.toarray() if sparse.issparse(X) else X


class ScoringClassifier(QuantumClassifier):
    """One that has a decision function, and fits `sharpness_` to make probabilities of it."""

    sharpness_: float

    def decision_function(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        scores = _by_class(self.decision_function(X))
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = _by_class(self.decision_function(X))
        return softmax(self.sharpness_ * scores, axis=1)
