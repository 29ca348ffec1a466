"""Fidelity against entanglement, distance from the training set, and CNOTs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ketsmith.data.target_file import exact_states
from ketsmith.evaluation.statistics import Z95
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.overlaps import entanglement, nearest
from ketsmith.report.comparing import SET_NAMES, UNSEEN, method_of
from ketsmith.report.method_styles import style_of
from ketsmith.report.plotting import Drawn, figure_stage, new_figure, shared_legend
from ketsmith.report.results import Result, required, some, unseen_results_of

BINS, MOST_CNOTS = 5, 10
AXES = {
    "entanglement": "Entanglement (Meyer–Wallach)",
    "distance": "1 − fidelity with the nearest\ntraining state",
}


def by_target(result: Result, trained_on: np.ndarray) -> pd.DataFrame:
    states, scores = exact_states([result.targets_file])[: result["targets"]], result.scores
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


@figure_stage
def run(job: Job) -> Drawn:
    results = some(
        [result for result in unseen_results_of(job) if result["target_set"] in SET_NAMES]
    )
    sizes = sorted({result["qubits"] for result in results})
    figure = new_figure(1.9 * len(sizes) + 0.9)
    grid = figure.subplots(len(sizes), 3, sharey="row", squeeze=False)
    for row, qubits in zip(grid, sizes, strict=True):
        trained_on = states_of(
            read_table(required(job, f"train/{qubits}"), ["state_re", "state_im"])
        )
        for name in dict.fromkeys(
            result["run"] for result in results if result["qubits"] == qubits
        ):
            parts = [result for result in results if result["run"] == name]
            table = pd.concat([by_target(part, trained_on) for part in parts], ignore_index=True)
            draw_row(
                row,
                table,
                label=method_of(parts[0], results, seeds=False),
                ms=3,
                **style_of(parts[0]),
            )
        row[2].locator_params("x", integer=True)
        row[0].set_ylabel(f"Best fidelity, {qubits} qubits")
    for axes, label in zip(grid[-1], [*AXES.values(), "CNOTs allowed"], strict=True):
        axes.set_xlabel(label)
    shared_legend(figure)
    return figure, [
        f"Validation and Haar-random targets together, in {BINS} equal groups, with 95% intervals. "
        f"Distance is from {', '.join(job.settings['datasets'].values())}. A target without a "
        "circuit within the allowed CNOTs counts as 0.",
        UNSEEN,
    ]
