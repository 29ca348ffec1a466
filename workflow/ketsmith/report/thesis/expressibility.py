"""Figure 2.5."""

import numpy as np
import pandas as pd

from ketsmith.files import Json
from ketsmith.report.plotting import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PUBLISHED_LINE,
    Drawn,
    new_figure,
    shared_legend,
)
from ketsmith.report.published import published_value
from ketsmith.report.results import some

TITLE = "Expressibility"
CAPTION = (
    "Above: the distribution of each dataset's overlap with the all-zero state, against that of "
    "Haar-random states. Below: the KL divergence between the two, by the number of bins. Lower "
    "is more expressive."
)
CURVES = {
    "value": ("o-", BLUE, "overlap with |0…0⟩, as in the thesis"),
    "pairwise": ("s-", GREEN, "pairs of states, as in Sim et al."),
    "haar": (":", GREY, "as many Haar-random states"),
}


def draw(measured: list[tuple[Json, Json]]) -> Drawn:
    datasets = some([labels | values for labels, values in measured])
    figure = new_figure(4.6)
    grid = figure.subplots(2, len(datasets), squeeze=False)
    for (top, bottom), dataset in zip(grid.T, datasets, strict=True):
        qubits, counts = dataset["qubits"], np.array(dataset["counts"])
        edges, power = np.linspace(0, 1, len(counts) + 1), 2**qubits - 1
        density, haar = counts * len(counts) / counts.sum(), power * (1 - edges) ** (power - 1)
        top.stairs(density, edges, fill=True, color=ORANGE, label="dataset")
        top.plot(edges, haar, color="black", lw=1, label="Haar density")
        top.set(title=f"{qubits} qubits", xlabel=r"$|\langle 0|U|0\rangle|^2$", xlim=(0, 1))
        published = published_value("figure 2.5", qubits=qubits)
        published = published if dataset["gate_set_like"] == "thesis" else np.nan
        values = f"KL = {dataset['value']:.3f} ± {dataset['standard_error']:.3f}"
        values += "" if np.isnan(published) else f"\npublished: {published:.3f}"
        values += f"\nentanglement: {dataset['entanglement']:.2f}"
        top.text(0.97, 0.95, values, transform=top.transAxes, ha="right", va="top")

        by_bins = pd.DataFrame(dataset["by_bins"])
        for column, (line, colour, label) in CURVES.items():
            bottom.plot(by_bins["bins"], by_bins[column], line, color=colour, label=label)
        if not np.isnan(published):
            bottom.axhline(published, label="published (bins not stated)", **PUBLISHED_LINE)
        bottom.set(xlabel="Bins", ylim=(0, None))
    grid[0, 0].set_ylabel("Probability density")
    grid[1, 0].set_ylabel("KL divergence (nats)")
    shared_legend(figure)
    names = ", ".join(dataset["dataset"] for dataset in datasets)
    return figure, [
        f"Measured on {names} with {len(counts)} bins; ± is a bootstrap standard error."
    ]
