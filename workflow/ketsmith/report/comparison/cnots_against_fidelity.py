"""What each further nine of fidelity costs."""

import pandas as pd

from ketsmith.evaluation.statistics import Z95
from ketsmith.files import Json
from ketsmith.report.plotting import COLOURS, MARKERS, Drawn, new_figure, shared_legend
from ketsmith.report.prose import SET_NAMES
from ketsmith.report.results import some

TITLE = "CNOTs against fidelity"
CAPTION = "The CNOTs that ketsmith prepare needs for the fidelity that it is asked for."


def draw(measurements: list[tuple[Json, pd.DataFrame]]) -> Drawn:
    measured = some(measurements)
    sets = list(dict.fromkeys(labels["target_set"] for labels, _ in measured))
    figure = new_figure(3.2)
    row = figure.subplots(1, len(sets), sharey=True, squeeze=False)[0]
    for labels, circuits in measured:
        axes, qubits = row[sets.index(labels["target_set"])], labels["qubits"]
        ours = circuits[circuits["method"] == "ketsmith"].groupby("asked")["cx"]
        colour, marker = COLOURS[(qubits - 2) % len(COLOURS)], MARKERS[(qubits - 2) % len(MARKERS)]
        places, errors, label = range(len(ours)), Z95 * ours.sem(), f"ketsmith, {qubits} qubits"
        axes.errorbar(places, ours.mean(), errors, color=colour, marker=marker, label=label)
        qiskit = circuits[circuits["method"] == "qiskit"]["cx"].mean()
        axes.axhline(qiskit, color=colour, ls="--", lw=0.9, label=f"Qiskit, {qubits} qubits")
        axes.set_xticks(places, ["exact" if asked == 1 else f"{asked:g}" for asked in ours.groups])
        title = f"{circuits['target_id'].nunique()} {SET_NAMES[labels['target_set']]} targets"
        axes.set(xlabel="Fidelity asked for", title=title)
    row[0].set(ylabel="CNOTs", ylim=(0, None))
    shared_legend(figure)
    return figure, ["Means with 95% intervals. Qiskit prepares only exactly."]
