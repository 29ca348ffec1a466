"""Classification problems, and the trial of classifiers on them.

A name and a seed fix the split, whichever classifier asks.
"""

from typing import Any, NamedTuple

import numpy as np
from qiskit.quantum_info import Pauli, Statevector, random_unitary
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ketsmith.applications.feature_maps import havlicek_map
from ketsmith.applications.record import Record
from ketsmith.applications.settings import Splits
from ketsmith.progress import Progress
from ketsmith.seeds import stream

PROBLEMS = ("circle", "rings", "havlicek", "breast-cancer")
HAVLICEK_GAP = 0.3
COMPONENTS = 3
SQUARES = {"circle": (-1, 1), "rings": (-1, 1), "havlicek": (0, 2 * np.pi)}
POINTS_SHOWN = 200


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


def decision_regions(model: Any, problem: str, data: Split, side: int) -> dict[str, Any]:
    low, high = SQUARES[problem]
    centres = low + (np.arange(side) + 0.5) * (high - low) / side
    grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    return {
        "extent": [low, high, low, high],
        "regions": model.predict(grid).reshape(side, side).tolist(),
        "points": data.X_test[:POINTS_SHOWN].round(4).tolist(),
        "labels": data.y_test[:POINTS_SHOWN].tolist(),
    }


def classify(
    settings: Splits, record: Record, trials: list[tuple[str, str, Any]], drawn: dict[str, int]
) -> list[tuple[str, int, Any, Split]]:
    """Record each (problem, name, model) on every seed, and return them fitted.

    `drawn` gives the side of the grid for the settings whose decision regions are kept.
    """
    fitted = []
    progress = Progress(len(trials) * settings.seeds, "fits")
    for seed in range(settings.seeds):
        splits = {
            p: split(p, seed, settings.train_size, settings.test_size)
            for p in {t[0] for t in trials}
        }
        for problem, name, blank in trials:
            data, setting, model = splits[problem], f"{problem}: {name}", clone(blank)
            model.set_params(
                **{key: seed for key in model.get_params() if key.endswith("random_state")}
            )
            accuracy = model.fit(data.X_train, data.y_train).score(data.X_test, data.y_test)
            record.add(setting, seed, test_accuracy=accuracy)
            if seed == 0 and setting in drawn:
                side = min(drawn[setting], settings.train_size // 2)
                record.plots.append(
                    {"title": setting, "accuracy": accuracy}
                    | decision_regions(model, problem, data, side)
                )
            progress.advance()
            fitted.append((setting, seed, model, data))
    return fitted
