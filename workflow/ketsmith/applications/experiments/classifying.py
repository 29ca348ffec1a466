"""Fit and test classifiers on the study's splits."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Splits
from ketsmith.applications.problems import Split, split
from ketsmith.progress import Progress

SQUARES = {"circle": (-1, 1), "rings": (-1, 1), "havlicek": (0, 2 * np.pi)}
POINTS_SHOWN = 200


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
