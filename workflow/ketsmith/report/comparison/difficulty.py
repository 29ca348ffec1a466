"""Fidelity against entanglement, distance from the training set, and CNOTs."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ketsmith.data.target_file import exact_states
from ketsmith.evaluation.statistics import along_curve
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.overlaps import entanglement, nearest
from ketsmith.report.comparing import UNSEEN, flag_notes, in_order
from ketsmith.report.method_styles import looks_of
from ketsmith.report.plotting import INTERVALS, Drawn, new_figure, plot_intervals, shared_legend
from ketsmith.report.prose import SET_NAMES, listed
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "What makes a target hard"
CAPTION = (
    "Best fidelity against a target's entanglement, against its distance from the training set, "
    "and against the most CNOTs that a circuit may have."
)
BINS, BUDGETS = 5, range(11)
AXES = {
    "entanglement": "Entanglement (Meyer–Wallach)",
    "distance": "1 − fidelity with the nearest\ntraining state",
}


def traits_of(targets: Path, trained_on: np.ndarray) -> dict[str, np.ndarray]:
    states = exact_states([targets])
    return {"entanglement": entanglement(states), "distance": 1 - nearest(states, trained_on)[1]}


def by_target(result: Result, traits: dict[str, np.ndarray]) -> pd.DataFrame:
    """Each quantity has a column for each seed, or just one."""
    tables: dict[str | int, pd.DataFrame] = {k: pd.DataFrame(v) for k, v in traits.items()}
    tables["best"], scores = result.by_seed("max_fidelity"), result.scores
    allowed = pd.DataFrame({b: scores["fidelity"].where(scores["cx"] <= b, 0) for b in BUDGETS})
    within = result.by_seed(allowed.groupby([scores["target_id"], scores["repeat"]]).max())
    tables |= {budget: within[budget] for budget in BUDGETS}
    return pd.concat(tables, axis=1).dropna()


def draw_row(row: list[Axes], table: pd.DataFrame, **style: Any) -> None:
    for axes, name in zip(row, AXES, strict=False):
        places = table[name, 0]
        bins = places.rank(method="first").sub(1) * BINS // len(table)
        intervals = [along_curve(part) for _, part in table["best"].groupby(bins)]
        plot_intervals(axes, places.groupby(bins).mean(), intervals, lw=0.9, **style)
    intervals = [along_curve(table[budget]) for budget in BUDGETS]
    plot_intervals(row[2], BUDGETS, intervals, lw=0.9, **style)


def curves_of(results: list[Result]) -> list[list[Result]]:
    """A curve joins one run's target sets, as far as they were sampled alike."""
    curves: dict[Any, dict[str, Result]] = defaultdict(dict)
    for result in results:
        sets = curves[result.run, result.samples, len(result.seeds)]
        rivals = [result, sets.get(result.target_set, result)]
        sets[result.target_set] = max(rivals, key=lambda each: (each.targets, each.repeats))
    return [list(sets.values()) for sets in curves.values()]


def draw(results: list[Result], training_sets: list[tuple[int, Path]]) -> Drawn:
    results = in_order(some([r for r in unseen(pooled(results)) if r.target_set in SET_NAMES]))
    looks, drawn = looks_of(results), []
    sizes = sorted({result.qubits for result in results})
    figure = new_figure(1.9 * len(sizes) + 0.9)
    grid = figure.subplots(len(sizes), 3, sharey="row", squeeze=False)
    for row, qubits in zip(grid, sizes, strict=True):
        (train,) = some([path for size, path in training_sets if size == qubits])
        trained_on = states_of(read_table(train, ["state_re", "state_im"]))
        group = [result for result in results if result.qubits == qubits]
        traits = {path: traits_of(path, trained_on) for path in {r.targets_file for r in group}}
        for parts in curves_of(group):
            tables = [by_target(part, traits[part.targets_file]) for part in parts]
            table = pd.concat(tables, ignore_index=True).rename_axis("target_id")
            draw_row(row, table, ms=3, capsize=0, elinewidth=0.5, **looks[parts[0].key])
            drawn += parts
        row[2].locator_params("x", integer=True)
        row[0].set_ylabel(f"Best fidelity, {qubits} qubits")
    for axes, label in zip(grid[-1], [*AXES.values(), "CNOTs allowed"], strict=True):
        axes.set_xlabel(label)
    shared_legend(figure)
    datasets = listed(path.parent.name for size, path in training_sets if size in sizes)
    how = (
        f"Each generator's targets are taken together, and cut into {BINS} equal groups. Distance "
        f"is from {datasets}. A target without a circuit within the allowed CNOTs counts as 0."
    )
    return figure, [how, INTERVALS, UNSEEN, *flag_notes(drawn)], drawn
