"""Fidelity against entanglement, distance from the training set, and CNOTs."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ketsmith.data.target_file import exact_states
from ketsmith.evaluation.statistics import Z95
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.overlaps import entanglement, nearest
from ketsmith.report.comparing import SET_NAMES, UNSEEN, method_of
from ketsmith.report.method_styles import style_of
from ketsmith.report.plotting import Drawn, new_figure, shared_legend
from ketsmith.report.results import Result, some, unseen

TITLE = "What makes a target hard"
CAPTION = (
    "Best fidelity against a target's entanglement, against its distance from the training set, "
    "and against the most CNOTs that a circuit may have."
)
BINS, MOST_CNOTS = 5, 10
AXES = {
    "entanglement": "Entanglement (Meyer–Wallach)",
    "distance": "1 − fidelity with the nearest\ntraining state",
}


def by_target(result: Result, trained_on: np.ndarray) -> pd.DataFrame:
    states, scores = exact_states([result.targets_file])[: result.targets], result.scores
    table = pd.DataFrame(
        {"entanglement": entanglement(states), "distance": 1 - nearest(states, trained_on)[1]}
    )
    table["best"] = result.draws["max_fidelity"].groupby("target_id").mean()
    for budget in range(MOST_CNOTS + 1):
        allowed = scores["fidelity"].where(scores["cx"] <= budget, 0)
        table[budget] = (
            allowed.groupby([scores["target_id"], scores["repeat"]])
            .max()
            .groupby("target_id")
            .mean()
        )
    return table.dropna()


def draw_row(row: list[Axes], table: pd.DataFrame, **style: Any) -> None:
    for axes, column in zip(row, AXES, strict=False):
        bins = table.groupby(table[column].rank(method="first").sub(1) * BINS // len(table))
        axes.errorbar(
            bins[column].mean(), bins["best"].mean(), Z95 * bins["best"].sem(), lw=0.9, **style
        )
    budgets = table[list(range(MOST_CNOTS + 1))]
    row[2].errorbar(budgets.columns, budgets.mean(), Z95 * budgets.sem(), lw=0.9, **style)


def draw(results: list[Result], training_sets: list[tuple[int, Path]]) -> Drawn:
    results = some([result for result in unseen(results) if result.target_set in SET_NAMES])
    sizes = sorted({result.qubits for result in results})
    figure = new_figure(1.9 * len(sizes) + 0.9)
    grid = figure.subplots(len(sizes), 3, sharey="row", squeeze=False)
    for row, qubits in zip(grid, sizes, strict=True):
        (train,) = some([path for size, path in training_sets if size == qubits])
        trained_on = states_of(read_table(train, ["state_re", "state_im"]))
        for name in dict.fromkeys(result.run for result in results if result.qubits == qubits):
            parts = [result for result in results if result.run == name]
            table = pd.concat([by_target(part, trained_on) for part in parts], ignore_index=True)
            draw_row(
                row,
                table,
                label=method_of(parts[0], results, seeds=False),
                ms=3,
                **style_of(parts[0], results),
            )
        row[2].locator_params("x", integer=True)
        row[0].set_ylabel(f"Best fidelity, {qubits} qubits")
    for axes, label in zip(grid[-1], [*AXES.values(), "CNOTs allowed"], strict=True):
        axes.set_xlabel(label)
    shared_legend(figure)
    datasets = ", ".join(path.parent.name for _, path in training_sets)
    return figure, [
        f"Validation and Haar-random targets together, in {BINS} equal groups, with 95% intervals. "
        f"Distance is from {datasets}. A target without a "
        "circuit within the allowed CNOTs counts as 0.",
        UNSEEN,
    ]
