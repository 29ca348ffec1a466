"""Every gate set's expressibility, under each way to count it."""

from ketsmith.files import Json
from ketsmith.report.plotting import (
    BLUE,
    GREY,
    ORANGE,
    PUBLISHED_LINE,
    Drawn,
    panel_grid,
    shared_legend,
)
from ketsmith.report.prose import counted, listed
from ketsmith.report.results import some
from ketsmith.report.thesis.gate_sets import TOLERANCE, WAYS, families_of, scan_of

TITLE = "Expressibility by bins, with and without repeated states"
CAPTION = (
    "Each gate set's expressibility, averaged over its qubit counts, by the number of bins in the "
    "histogram. Lower is more expressive."
)
COLUMNS = 3


def draw(measured: list[tuple[Json, Json]]) -> Drawn:
    scans = [scan_of(family) for family in families_of(some(measured)).values()]
    columns = min(COLUMNS, len(scans))
    figure, panels = panel_grid(len(scans), columns, row_height=2.1, margin=0.5)
    for index, (axes, scan) in enumerate(zip(panels, scans, strict=True)):
        for (way, label), colour in zip(WAYS.items(), (BLUE, ORANGE), strict=True):
            axes.plot(scan.values[way], color=colour, lw=1, label=label)
        if scan.comparable:
            band = (scan.published * (1 + side * TOLERANCE) for side in (-1, 1))
            axes.axhspan(*band, color="#E8E8E8", zorder=0)
            label = f"published, with a band of {TOLERANCE:.0%}"
            axes.axhline(scan.published, label=label, **PUBLISHED_LINE)
        axes.axvline(scan.usual.bins, color=GREY, ls=":", lw=0.8, label="this study's bins")
        qubits = counted((dataset["qubits"] for dataset in scan.datasets), "qubit")
        axes.set(title=f"{scan.name}\n{qubits}", xlabel="Bins", ylim=(0, None))
        axes.set_ylabel("" if index % columns else "KL divergence (nats)")
    shared_legend(figure, 4)
    datasets = [dataset for scan in scans for dataset in scan.datasets]
    return figure, [
        f"The unique states are those of {listed(each['dataset'] for each in datasets)}. For the "
        f"repeats, about {max(each['drawn_again'] for each in datasets):,} circuits were drawn "
        "again for each, from the whole gate set and as many of every length. They were neither "
        "filtered nor transpiled.",
    ]
