"""The classical classifiers that the quantum ones are measured against."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ketsmith.applications.problems import PROBLEMS, classify
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Splits


def classical_classifiers(seed: int = 0) -> dict[str, Any]:
    """The RBF SVM's width and C are cross-validated on its training data."""
    models = {
        "perceptron": Perceptron(random_state=seed),
        "neural network": MLPClassifier(
            (32,), solver="lbfgs", max_iter=1000, alpha=0.01, random_state=seed
        ),
        "linear SVM": SVC(kernel="linear"),
        "RBF SVM": GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": [0.1, 1, 10, 30]}, cv=3),
    }
    return {name: make_pipeline(StandardScaler(), model) for name, model in models.items()}


def run(settings: Splits, output: Path) -> None:
    """Stage: the classical classifiers, on the splits of every quantum one."""
    record = Record("classical")
    trials = [
        (problem, *entry) for problem in PROBLEMS for entry in classical_classifiers().items()
    ]
    classify(settings, record, trials, drawn={})
    record.write(output, **asdict(settings))
