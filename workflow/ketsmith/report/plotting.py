"""The look of every figure, and how one is saved."""

from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from ketsmith.files import atomic
from ketsmith.jobs.job import Job
from ketsmith.report.notes import NOT_RUN, write_notes
from ketsmith.report.results import NotRun

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY = COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#666666"),
)
MARKERS = "osD^vP*X"
WIDTH = 7.0  # inches: the text width of a paper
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
Drawn = tuple[Figure, list[str]]  # the figure and its notes


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def shared_legend(figure: Figure, columns: int = 3) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend([*entries.values()], [*entries], loc="outside lower center", ncols=columns)


def figure_stage(draw: Callable[[Job], Drawn]) -> Callable[[Job], None]:
    def run(job: Job) -> None:
        with mpl.rc_context(STYLE):
            try:
                figure, notes = draw(job)
            except NotRun:
                figure, notes = new_figure(0.6), []
                figure.text(0.5, 0.5, NOT_RUN, ha="center", va="center", color=GREY)
            for kind, metadata in ("png", None), ("pdf", {"CreationDate": None}):
                with atomic(job.output(kind)) as scratch:
                    figure.savefig(scratch, format=kind, metadata=metadata)
        write_notes(job, notes)

    return run
