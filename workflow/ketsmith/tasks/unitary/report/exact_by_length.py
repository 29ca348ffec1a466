"""Where learning earns its place: exact circuits, and their cost, against the length."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ketsmith.files import Json
from ketsmith.parquet import read_table
from ketsmith.report.comparing import UNSEEN, by_group, in_order
from ketsmith.report.plotting import Drawn, new_figure, plot_intervals, shared_legend
from ketsmith.report.prose import listed, spoken
from ketsmith.report.results import Result, grouped, some
from ketsmith.tasks.unitary.report.shares import (
    EXACT,
    WILSON,
    Trainings,
    measured,
    setting_of,
    share,
    total_seconds,
)

TITLE = "Search and learning, by the length of the circuit"
CAPTION = (
    "Above is the share of targets that a generator makes exactly, against the gates of the random "
    "circuit that made the target. Below are its seconds for a target, with an equal part of any "
    "training. A table is charged to the targets that first need it."
)
COLUMNS, MOST_POINTS = 3, 6
EXACT_SEARCHES = ("exhaustive", "rotations")


def _shown(group: list[Result]) -> list[Result]:
    """The searches, and each network at its most tries."""
    chosen = [r for r in in_order(group) if r.generator in (*EXACT_SEARCHES, "stepwise")]
    kinds = grouped(chosen, lambda result: result.generator).values()
    return [max(runs, key=lambda r: r.samples * (r.tries or 1)) for runs in kinds]


def _points(result: Result) -> pd.Series:
    """For each target, the mean of the lengths that share its point."""
    lengths = read_table(result.targets_file, ["drawn_gates"])["drawn_gates"].to_pandas()
    step = -(-(lengths.max() - lengths.min() + 1) // MOST_POINTS)
    return lengths.groupby((lengths.max() - lengths) // step).transform("mean")


def draw(results: list[Result], trainings: Trainings) -> Drawn:
    validated = [result for result in measured(results) if result.target_set == "validation"]
    groups = some([shown for *_, group in by_group(validated) if (shown := _shown(group))])
    rows, columns = -(-len(groups) // COLUMNS), min(COLUMNS, len(groups))
    figure, budgets = new_figure(2.9 * rows + 0.4), []
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[3, 2] * rows)
    for index, group in enumerate(groups):
        row, column = divmod(index, COLUMNS)
        exact = figure.add_subplot(grid[2 * row, column], ylim=(-0.04, 1.04))
        cost = figure.add_subplot(grid[2 * row + 1, column], sharex=exact, yscale="log")
        for result in group:
            look: Json = {"color": result.look.colour, "marker": result.look.marker}
            draws = result.draws
            points = _points(result)[draws.index.get_level_values("target_id")].to_numpy()
            parts = dict(list(draws.groupby(points)))
            shares = [share(result, part["exact"]) for part in parts.values()]
            plot_intervals(exact, list(parts), shares, lw=0.9, label=result.method, **look)
            training = (
                total_seconds(result, trainings) - total_seconds(result, [])
            ) / result.target_count
            seconds = [training + part["seconds"].mean() for part in parts.values()]
            cost.plot(list(parts), seconds, lw=0.9, **look)
        exact.set_title(setting_of(group[0]), loc="left", size=8, parse_math=False)
        exact.tick_params(labelbottom=False)
        exact.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        cost.set_xlabel("Gates drawn")
        if not column:
            exact.set_ylabel("Exact")
            cost.set_ylabel("Seconds")
        spent = (f"{spoken(r)} {total_seconds(r, trainings):,.0f} s" for r in group)
        budgets.append(f"On {setting_of(group[0])}, the totals are: {listed(spent)}.")
    shared_legend(figure)
    return figure, [EXACT, " ".join(budgets), WILSON, UNSEEN], [r for g in groups for r in g]
