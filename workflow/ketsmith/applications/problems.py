"""Classification problems. A name and a seed fix the split, whichever classifier asks."""

from typing import NamedTuple

import numpy as np
from qiskit.quantum_info import Pauli, Statevector, random_unitary
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ketsmith.applications.kernel_svm import havlicek_map
from ketsmith.seeds import stream

PROBLEMS = ("circle", "rings", "havlicek", "breast-cancer")
HAVLICEK_GAP = 0.3
COMPONENTS = 3


class Split(NamedTuple):
    X_train: np.ndarray
    X_test: np.ndarray
    y_train: np.ndarray
    y_test: np.ndarray


def _rings(count: int, classes: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points of a square, in concentric classes of equal area."""
    X = rng.uniform(-1, 1, (count, 2))
    return X, np.digitize(np.sum(X**2, axis=1), 4 / np.pi * np.arange(1, classes) / classes)


def _havlicek(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The label is the parity after the feature map and a random unitary, with a gap around 0."""
    unitary, found = random_unitary(4, rng), dict[bool, list[np.ndarray]]({False: [], True: []})
    while min(map(len, found.values())) < count / 2:
        x = rng.uniform(0, 2 * np.pi, 2)
        parity = Statevector(havlicek_map(x)).evolve(unitary).expectation_value(Pauli("ZZ")).real
        if abs(parity) >= HAVLICEK_GAP:
            found[bool(parity > 0)].append(x)
    labels = np.arange(count) % 2
    return np.array([found[bool(label)].pop() for label in labels]), labels


def split(problem: str, seed: int, train: int, test: int) -> Split:
    if problem == "breast-cancer":
        X, y = load_breast_cancer(return_X_y=True)
        train = min(train, len(y) // 2)
        parts = train_test_split(
            X,
            y,
            train_size=train,
            test_size=min(test, len(y) - train),
            stratify=y,
            random_state=seed,
        )
        reduce = make_pipeline(StandardScaler(), PCA(COMPONENTS, svd_solver="full")).fit(parts[0])
        return Split(reduce.transform(parts[0]), reduce.transform(parts[1]), *parts[2:])
    rng = stream(seed, problem)
    if problem == "havlicek":
        X, y = _havlicek(train + test, rng)
    else:
        X, y = _rings(train + test, {"circle": 2, "rings": 3}[problem], rng)
    return Split(X[:train], X[train:], y[:train], y[train:])
