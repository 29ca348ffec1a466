"""The look of every figure, and how one is saved."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ketsmith.evaluation.statistics import Interval
from ketsmith.files import atomic
from ketsmith.report.page.item import Item
from ketsmith.report.page.notes import NOT_RUN, provenance, write_notes
from ketsmith.report.results import NotRun, Result
from ketsmith.report.sources import arguments_for

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY = COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#666666"),
)
MARKERS = "osD^vP*X"
WIDTH = 7.0  # inches: the text width of a paper
LEGEND_CHARACTERS, HANDLE_CHARACTERS = 125, 8  # across the figure, and taken by a label's mark
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "lines.markersize": 4,
    "errorbar.capsize": 2,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}
LANGUAGE_COLOURS = {"qasm": BLUE, "python": ORANGE}
PUBLISHED_LINE: dict[str, Any] = {"color": "black", "ls": "--", "lw": 0.8}
# The figure and its notes; and then the results that it shows, if they are not just its inputs.
Drawn = tuple[Figure, list[str]] | tuple[Figure, list[str], Sequence[Result]]
INTERVALS = (
    "Measured points show 95% intervals over targets, and over seeds where there are several."
)
SINGLE_SEEDS = "Faint marks are single seeds."


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def panel_grid(
    count: int, columns: int, row_height: float, margin: float
) -> tuple[Figure, list[Axes]]:
    """So many panels, row by row. The margin is the height left for a legend."""
    rows = math.ceil(count / columns)
    figure = new_figure(row_height * rows + margin)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _legend_width(labels: list[str], columns: int) -> int:
    lengths = np.array_split([len(label) + HANDLE_CHARACTERS for label in labels], columns)
    return sum(max(column, default=0) for column in lengths)


def shared_legend(figure: Figure, columns: int = 3) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    while columns > 1 and _legend_width([*entries], columns) > LEGEND_CHARACTERS:
        columns -= 1
    figure.legend([*entries.values()], [*entries], loc="outside lower center", ncols=columns)


def save_figure(
    draw: Callable[..., Drawn],
    item: Item,
    labels: dict[str, Any],
    png: Path,
    pdf: Path,
    notes: Path,
    **files: list[Path | None],
) -> None:
    """The stage of every figure."""
    measured = True
    with mpl.rc_context(STYLE):
        try:
            arguments = arguments_for(draw, files, labels)
            drawn = draw(**arguments)
            shown = drawn[2] if len(drawn) == 3 else None
            figure, sentences = drawn[0], [*drawn[1], *provenance(arguments, shown)]
        except NotRun:
            figure, sentences = new_figure(0.6), []
            measured = False
            figure.text(0.5, 0.5, NOT_RUN, ha="center", va="center", color=GREY)
        for path, metadata in (png, None), (pdf, {"CreationDate": None}):
            with atomic(path) as scratch:
                figure.savefig(scratch, format=path.suffix[1:], metadata=metadata)
            figure.set_layout_engine(None)  # laying it out again would take as long as drawing it
    write_notes(notes, item, sentences, measured=measured)


def plot_intervals(
    axes: Axes, positions: Sequence[float], intervals: Sequence[Interval], **style: Any
) -> None:
    mean, low, high = np.array(intervals).T
    errors = np.maximum([mean - low, high - mean], 0)  # rounding can make one negative
    axes.errorbar(positions, mean, errors, **style)


def faint(style: dict[str, Any]) -> dict[str, Any]:
    """The look of a single seed, behind the mean that has `style`."""
    return {"color": style["color"], "marker": style["marker"], "alpha": 0.3, "ms": 3, "zorder": 1}


def plot_metric(
    axes: Axes, positions: Sequence[float], results: Sequence[Result], metric: str, **style: Any
) -> None:
    plot_intervals(axes, positions, [result.interval(metric) for result in results], **style)
    for position, result in zip(positions, results, strict=True):
        if result.seeds:
            means = result.by_seed(metric).mean()
            axes.plot(np.full(len(means), position), means, ls="", **faint(style))
