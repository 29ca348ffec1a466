"""The opening figure."""

from typing import Any, NamedTuple

from matplotlib.axes import Axes

from ketsmith.report.comparing import MARKS, UNSEEN, by_group, flag_notes, in_order, notes_for
from ketsmith.report.method_styles import looks_of
from ketsmith.report.plotting import GREY, SINGLE_SEEDS, Drawn, faint, new_figure, shared_legend
from ketsmith.report.prose import SET_NAMES, counted, set_name
from ketsmith.report.published import MODEL, headline, is_like_published
from ketsmith.report.results import Result, described, pooled, some, unseen
from ketsmith.report.tabulating import number

TITLE = "At a glance"
CAPTION = (
    "Each generator's fidelity: the average of one sample, and that of its best circuit for a "
    "target. The numbers on the right are the mean CNOTs of the two, in that order."
)
COLUMNS, MOST_NAMES = 3, 12
LINE, MARGIN, BY_TARGET = 0.175, 0.65, 2.6  # inches for a generator, a row's titles, and a row
PUBLISHED = f"published: {MODEL}, other targets"
Looks = dict[str, dict[str, Any]]


class Row(NamedTuple):
    groups: list[list[Result]]  # the results of each panel
    lines: list[str]  # their labels from top to bottom; none if it shows single targets


def draw_published(axes: Axes, qubits: int, line: int) -> None:
    best, average = headline(qubits, "max_fidelity"), headline(qubits, "avg_fidelity")
    axes.axhspan(line - 0.5, line + 0.5, color="#EDEDED", zorder=0)
    axes.plot([average, best], [line, line], color=GREY, lw=0.6, ls="--")
    axes.plot(average, line, "o", color=GREY, mfc="white")
    axes.plot(best, line, "o", color=GREY)


def has_published(group: list[Result]) -> bool:
    return 2 <= group[0].qubits <= 4 and any(map(is_like_published, group))


def draw_by_generator(axes: Axes, group: list[Result], lines: list[str], looks: Looks) -> None:
    for result in group:
        look = looks[result.key]
        line, colour = lines.index(look["label"]), look["color"]
        several = result.samples > 1
        metrics = ["avg_fidelity"] * several + ["max_fidelity"]
        intervals = [result.interval(metric) for metric in metrics]
        axes.plot([each.mean for each in intervals], [line] * len(metrics), color=colour, lw=0.5)
        for metric, (mean, low, high) in zip(metrics, intervals, strict=True):
            fill = "white" if metric == "avg_fidelity" else colour
            axes.plot([low, high], [line, line], color=colour, lw=2, solid_capstyle="butt")
            axes.plot(mean, line, "o", color=colour, mfc=fill, ms=3.5, mew=0.8)
        cnots = (number(result.draws[c].mean(), 1) for c in ["avg_cx"] * several + ["best_cx"])
        place = axes.get_yaxis_transform()
        axes.text(1.01, line, " / ".join(cnots), color=colour, transform=place, va="center", size=6)
        if result.look.guide_line:
            axes.axvline(
                intervals[0].mean, color=colour, lw=0.6, ls=":", zorder=0, label=result.method
            )
    if has_published(group):
        draw_published(axes, group[0].qubits, lines.index(PUBLISHED))
    axes.axvline(2.0 ** -group[0].qubits, color=GREY, lw=0.6, ls="-.", zorder=0, label="chance")
    axes.text(1.01, 0, "CNOTs", transform=axes.transAxes, va="top", size=6)
    axes.set_yticks(range(len(lines)), lines, size=7.5, parse_math=False)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "", "0.5", "", "1"])
    axes.set(xlim=(-0.03, 1.05), ylim=(len(lines) - 0.5, -0.5), xlabel="Fidelity")
    axes.grid(axis="y", color="#F0F0F0", lw=0.5)
    axes.set_axisbelow(True)


def draw_by_target(axes: Axes, group: list[Result], looks: Looks) -> None:
    """Against the first of the targets' values, or else their names."""
    targets = described(max(group, key=lambda result: result.targets))
    valued = targets.shape[1] > 1
    places = targets.iloc[:, 1] if valued else targets.index.to_series()
    for result in group:
        by_seed, look = result.by_seed("max_fidelity"), looks[result.key]
        ordered = by_seed.set_axis(places[by_seed.index]).sort_index()
        line = "-" if valued else ""
        axes.plot(ordered.mean(axis=1), ls=line, lw=0.9, **look)
        if result.seeds:
            axes.plot(ordered, ls=line, lw=0.6, **faint(look))
    if valued:
        axes.set_xlabel(str(places.name), parse_math=False)
    else:
        axes.set_xticks(places, targets["name"], rotation=45, ha="right", parse_math=False)
    axes.set(ylim=(-0.03, 1.03), ylabel="Best fidelity")


def rows_of(results: list[Result], looks: Looks) -> list[Row]:
    sets: dict[tuple[str, bool], list[list[Result]]] = {}
    for target_set, _, group in by_group(results):
        own = target_set not in SET_NAMES
        singly = own and (group[0].targets <= MOST_NAMES or described(group[0]).shape[1] > 1)
        sets.setdefault((target_set, singly), []).append(in_order(group))
    rows = []
    for (_, singly), groups in sets.items():
        for start in range(0, len(groups), COLUMNS):
            part = groups[start : start + COLUMNS]
            shown = in_order([result for group in part for result in group])
            lines = [PUBLISHED] * any(map(has_published, part))
            lines += dict.fromkeys(looks[result.key]["label"] for result in shown)
            rows.append(Row(part, [] if singly else lines))
    return rows


def draw(results: list[Result]) -> Drawn:
    results = some(unseen(pooled(results)))
    rows = rows_of(results, looks := looks_of(in_order(results)))
    heights = [LINE * max(len(row.lines), 3) if row.lines else BY_TARGET for row in rows]
    figure = new_figure(sum(heights) + MARGIN * len(rows) + 0.4)
    columns = max(len(row.groups) for row in rows)
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    for index, row in enumerate(rows):
        for column, group in enumerate(row.groups):
            axes, name = figure.add_subplot(grid[index, column]), set_name(group[0])
            if row.lines:
                draw_by_generator(axes, group, row.lines, looks)
                axes.tick_params(axis="y", labelleft=not column, length=0)
            else:
                draw_by_target(axes, group, looks)
            title = f"{name[0].upper()}{name[1:]} targets, {counted([group[0].qubits], 'qubit')}"
            axes.set_title(title, size=7, loc="left")
    samples = sorted({result.samples for result in results} - {1})
    if samples and any(row.lines for row in rows):
        best = f"best of {counted(samples, 'sample', 'or')}, or the only one"
        figure.axes[0].plot([], [], "o", color="black", label=best)
        figure.axes[0].plot([], [], "o", color="black", mfc="white", label="average of one sample")
    for mark, meaning in MARKS.items():
        if any(mark in line for row in rows for line in row.lines):
            figure.axes[0].plot([], [], " ", label=f"{mark} {meaning}")
    shared_legend(figure)
    notes = [*notes_for(results), UNSEEN, *flag_notes(results)]
    if any(result.seeds for row in rows if not row.lines for g in row.groups for result in g):
        notes.append(SINGLE_SEEDS)
    return figure, notes, results
