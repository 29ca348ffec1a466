"""Every paired difference, as a point with its interval."""

import math

import numpy as np
from matplotlib.axes import Axes

from ketsmith.report.comparing import UNSEEN, flag_notes, intervals_note, labels_of
from ketsmith.report.pairing import Pair, pairs_among, sides_of
from ketsmith.report.plotting import COLOURS, MARKERS, Drawn, new_figure, shared_legend
from ketsmith.report.prose import counted, set_name
from ketsmith.report.results import Result, grouped, pooled, unseen

TITLE = "Who is ahead of whom"
CAPTION = (
    "The average of one sample from each generator in bold, less that from each rival below it, "
    "target by target. More fidelity and fewer CNOTs are better. A point is hollow if its 95% "
    "interval holds 0."
)
# Each metric's heading, the range in which its scale is linear, and the least that it reaches.
METRICS = {"avg_fidelity": ("Fidelity", 0.1, 1), "avg_cx": ("CNOTs", 2, 20)}
SETS_IN_A_ROW, LINE, MARGIN = 2, 0.19, 0.75  # the last two in inches
SCALES = "The scales are linear up to the first tick on each side of 0, and logarithmic beyond."
Line = tuple[str, str | None]  # a generator with a rival, or alone as their heading


def lines_of(pairs: list[Pair], labels: dict[str, str]) -> list[Line]:
    pairs = sorted(pairs, key=lambda pair: (pair.one.look.place, pair.other.look.place))
    return [
        (name, rival)
        for name, own in grouped(pairs, lambda pair: labels[pair.one.key]).items()
        for rival in [None, *dict.fromkeys(labels[pair.other.key] for pair in own)]
    ]


def draw_point(axes: Axes, pair: Pair, metric: str, line: int, sizes: list[int]) -> None:
    difference, index = pair.of(metric).difference, sizes.index(pair.one.qubits)
    height = line + 0.8 * ((index + 0.5) / len(sizes) - 0.5)
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    axes.plot([difference.low, difference.high], [height] * 2, color=colour, lw=1)
    fill = colour if difference.sign else "white"
    axes.plot(difference.mean, height, marker, color=colour, mfc=fill, ms=3, mew=0.7)


def frame(axes: Axes, metric: str, lines: list[Line], pairs: list[Pair]) -> None:
    (heading, linear, reach), name = METRICS[metric], set_name(pairs[0].one)
    largest = np.nanmax(np.abs([[0, 0, 0], *(pair.of(metric).difference for pair in pairs)]))
    reach = max(reach, 10 * math.ceil(largest / 10) * (largest > reach))
    ticks = (-reach, -linear, 0, linear, reach)
    axes.set_xscale("symlog", linthresh=linear, linscale=0.8)
    axes.set_xticks(ticks, [f"{tick:+g}".replace("-", "−") if tick else "0" for tick in ticks])
    axes.set(xlim=(1.2 * ticks[0], 1.2 * ticks[-1]), ylim=(len(lines) - 0.4, -0.5))
    axes.set_title(f"{heading},\n{name}", size=7.5, parse_math=False)
    axes.tick_params(labelsize=6.5, left=False)
    axes.minorticks_off()
    axes.set_yticks([])
    axes.axvline(0, color="black", lw=0.6, zorder=1)
    for line, (_, rival) in enumerate(lines):
        if rival:
            axes.axhspan(line - 0.45, line + 0.45, color="#F4F4F4", lw=0, zorder=0)


def draw(results: list[Result], pairs: list[list[str]]) -> Drawn:
    results = unseen(pooled(results))
    met, labels = pairs_among(results, pairs), labels_of(results)
    sizes = sorted({pair.one.qubits for pair in met})
    sets = list(grouped(met, lambda pair: pair.one.target_set).values())
    rows = [sets[start : start + SETS_IN_A_ROW] for start in range(0, len(sets), SETS_IN_A_ROW)]
    every = [lines_of([pair for group in row for pair in group], labels) for row in rows]
    figure = new_figure(sum(LINE * len(lines) + MARGIN for lines in every) + 0.3)
    columns = len(METRICS) * len(rows[0])
    grid = figure.add_gridspec(len(rows), columns, height_ratios=list(map(len, every)))
    for index, (row, lines) in enumerate(zip(rows, every, strict=True)):
        panels = [(group, metric) for group in row for metric in METRICS]
        for column, (group, metric) in enumerate(panels):
            frame(axes := figure.add_subplot(grid[index, column]), metric, lines, group)
            for pair in group:
                line = lines.index((labels[pair.one.key], labels[pair.other.key]))
                draw_point(axes, pair, metric, line, sizes)
            if not column:
                names = [rival or name for name, rival in lines]
                axes.set_yticks(range(len(lines)), names, size=7, parse_math=False)
                for label, (_, rival) in zip(axes.get_yticklabels(), lines, strict=True):
                    label.set_fontweight("normal" if rival else "bold")
    for qubits, colour, marker in zip(sizes, COLOURS, MARKERS, strict=False):
        figure.axes[0].plot([], [], marker, color=colour, label=counted([qubits], "qubit"))
    shared_legend(figure, 5)
    drawn = sides_of(met)
    return figure, [SCALES, intervals_note(drawn), UNSEEN, *flag_notes(drawn)], drawn
