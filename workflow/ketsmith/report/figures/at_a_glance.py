"""The opening figure."""

import numpy as np
from matplotlib.axes import Axes

from ketsmith.report.comparing import SET_NAMES, UNSEEN, by_group, method_of, notes_for
from ketsmith.report.curves import SINGLE_SEEDS, plot_metric
from ketsmith.report.method_styles import style_of
from ketsmith.report.own_targets import described
from ketsmith.report.plotting import Drawn, new_figure, shared_legend
from ketsmith.report.published import MODEL, is_like_published, published
from ketsmith.report.results import Result, pooled, some, unseen

TITLE = "At a glance"
CAPTION = "The fidelity of the best circuit that each generator finds for a target."
SPREAD = 0.36  # half the width of one qubit count's group
COLUMNS, MOST_NAMES = 3, 12


def draw_by_qubits(axes: Axes, results: list[Result], among: list[Result]) -> None:
    methods = list(dict.fromkeys(method_of(result, among) for result in among))
    places = np.linspace(-SPREAD, SPREAD, len(methods)) if len(methods) > 1 else [0]
    offsets = dict(zip(methods, places, strict=True))
    for result in results:
        method, style = method_of(result, among), style_of(result, among)
        place = [result.qubits + offsets[method]]
        plot_metric(axes, place, [result], "max_fidelity", ls="", ms=5, label=method, **style)
    sizes = sorted({result.qubits for result in results})
    for qubits in sizes[::2]:
        axes.axvspan(qubits - 0.5, qubits + 0.5, color="#F3F3F3", zorder=0)
    axes.set(xticks=sizes, xlabel="Qubits", xlim=(sizes[0] - 0.5, sizes[-1] + 0.5))
    alike = {result.qubits for result in results if is_like_published(result)}
    for item in ("table 3.4", "table 3.5"):
        rows = published(item, setting="model", metric="max_fidelity")
        for qubits, value in (
            rows[rows["qubits"].isin(alike)].groupby("qubits")["value"].max().items()
        ):
            label = f"published: {MODEL}, other targets"
            axes.hlines(value, qubits - 0.5, qubits + 0.5, "black", "--", lw=0.9, label=label)


def draw_by_target(axes: Axes, results: list[Result], among: list[Result]) -> None:
    """Against the first of the targets' values, or else their names."""
    targets = described(max(results, key=lambda result: result.targets))
    valued = targets.shape[1] > 1
    places = targets.iloc[:, 1] if valued else targets.index.to_series()
    for result in results:
        by_seed, style = result.by_seed("max_fidelity"), style_of(result, among)
        ordered = by_seed.set_axis(places[by_seed.index]).sort_index()
        line = "-" if valued else ""
        axes.plot(ordered.mean(axis=1), ls=line, lw=0.9, label=method_of(result, among), **style)
        if result.seeds:
            axes.plot(ordered, ls=line, lw=0.6, ms=3, alpha=0.3, zorder=1, **style)
    if valued:
        axes.set_xlabel(str(places.name), parse_math=False)
    else:
        axes.set_xticks(places, targets["name"], rotation=45, ha="right", parse_math=False)


def panels_of(results: list[Result]) -> list[tuple[str, bool, list[Result]]]:
    """Each with its title, and whether it shows single targets."""
    panels: dict[str, tuple[bool, list[Result]]] = {}
    for target_set, qubits, group in by_group(results):
        name = SET_NAMES.get(target_set, target_set)
        title, singly = f"{name[0].upper()}{name[1:]} targets", False
        if target_set not in SET_NAMES:
            singly = group[0].targets <= MOST_NAMES or described(group[0]).shape[1] > 1
        key = f"{title}, {qubits} qubits" if singly else title
        panels.setdefault(key, (singly, []))[1].extend(group)
    return [(title, singly, group) for title, (singly, group) in panels.items()]


def draw(results: list[Result]) -> Drawn:
    results = some(unseen(pooled(results)))
    panels = panels_of(results)
    columns, rows = min(COLUMNS, len(panels)), -(-len(panels) // COLUMNS)
    figure = new_figure(2.9 * rows + 0.8)
    samples = {result.samples for result in results} - {1}
    height = "Best fidelity" + (f" of {samples.pop()} samples" if len(samples) == 1 else "")
    for index, (title, singly, group) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        (draw_by_target if singly else draw_by_qubits)(axes, group, results)
        axes.set(title=title, ylim=(-0.03, 1.03), ylabel="" if index % columns else height)
    shared_legend(figure)
    notes = [*notes_for(results), UNSEEN]
    if single := sorted({result.method for result in results if result.samples == 1}):
        notes.append(f"These give one circuit for a target: {'; '.join(single)}.")
    return figure, [*notes, SINGLE_SEEDS] if any(result.seeds for result in results) else notes
