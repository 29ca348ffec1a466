"""The opening figure."""

import numpy as np
from matplotlib.axes import Axes

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.report.comparing import BOOTSTRAP, SET_NAMES, SIMULATOR, UNSEEN, method_of
from ketsmith.report.method_styles import style_of
from ketsmith.report.plotting import Drawn, new_figure, shared_legend
from ketsmith.report.published import MODEL, published
from ketsmith.report.results import Result, some, unseen

TITLE = "At a glance"
CAPTION = "The fidelity of the best circuit that each generator finds for a target."
SPREAD = 0.36  # half the width of one qubit count's group


def draw_panel(axes: Axes, results: list[Result], among: list[Result], methods: list[str]) -> None:
    offsets = dict(zip(methods, np.linspace(-SPREAD, SPREAD, len(methods)), strict=True))
    for result in results:
        method, (mean, low, high) = (
            method_of(result, results, seeds=False),
            bootstrap(result.draws["max_fidelity"]),
        )
        error = np.maximum([[mean - low], [high - mean]], 0)
        axes.errorbar(
            result.qubits + offsets[method],
            mean,
            error,
            ls="",
            ms=5,
            label=method,
            **style_of(result, among),
        )
    sizes = sorted({result.qubits for result in results})
    for qubits in sizes[::2]:
        axes.axvspan(qubits - 0.5, qubits + 0.5, color="#F3F3F3", zorder=0)
    axes.set(xticks=sizes, xlabel="Qubits", xlim=(sizes[0] - 0.5, sizes[-1] + 0.5), ylim=(0, 1.03))


def draw(results: list[Result]) -> Drawn:
    results = some([result for result in unseen(results) if result.target_set in SET_NAMES])
    methods = list(dict.fromkeys(method_of(result, results, seeds=False) for result in results))
    sets = [name for name in SET_NAMES if any(result.target_set == name for result in results)]
    figure = new_figure(3.7)
    row = figure.subplots(1, len(sets), sharey=True, squeeze=False)[0]
    for axes, name in zip(row, sets, strict=True):
        draw_panel(
            axes, [result for result in results if result.target_set == name], results, methods
        )
        axes.set_title(f"{SET_NAMES[name][0].upper()}{SET_NAMES[name][1:]} targets")
    samples = {result.samples for result in results} - {1}
    row[0].set_ylabel(
        "Best fidelity" + (f" of {samples.pop()} samples" if len(samples) == 1 else "")
    )
    for item in ("table 3.4", "table 3.5") if "validation" in sets else ():
        rows = published(item, setting="model", metric="max_fidelity")
        rows = rows[rows["qubits"].isin({result.qubits for result in results})]
        for qubits, value in rows.groupby("qubits")["value"].max().items():
            label = f"published: {MODEL}, other targets"
            row[0].hlines(value, qubits - 0.5, qubits + 0.5, "black", "--", lw=0.9, label=label)
    shared_legend(figure)
    return figure, [
        f"{BOOTSTRAP} The product and nearest states are one circuit each. {SIMULATOR}",
        UNSEEN,
    ]
