"""VQE's energy against its steps."""

import numpy as np

from ketsmith.files import Json
from ketsmith.report.plotting import BLUE, ORANGE, Drawn, new_figure, shared_legend

TITLE = "VQE on the Heisenberg chain"
CAPTION = "The energy of four sites as the angles are optimised."
STYLES = {
    "gradient-descent": (BLUE, "-", "gradient descent"),
    "nelder-mead": (ORANGE, "--", "Nelder-Mead"),
}


def draw(record: Json) -> Drawn:
    figure = new_figure(2.9)
    left, right = figure.subplots(1, 2)
    for plot in record["plots"]:
        colour, line, label = STYLES[plot["optimizer"]]
        style = {"color": colour, "ls": line, "lw": 0.9, "label": label}
        left.plot(plot["steps"], plot["energies"], **style)
        excess = np.maximum(np.subtract(plot["energies"], plot["ground"]), 1e-12)
        right.plot(plot["evaluations"], excess, **style)
    left.axhline(plot["ground"], color="black", ls=":", label=f"exact: {plot['ground']:.8f}")
    left.set_xscale("symlog", linthresh=1)
    left.set(xlabel="Step", ylabel="Energy", xlim=(0, None))
    right.set(yscale="log", xlabel="Circuit evaluations", ylabel="Energy above the ground state")
    shared_legend(figure)
    settings = record["settings"]
    return figure, [
        f"Couplings {settings['couplings']} and fields {settings['fields']}, without shot "
        "noise. One line for each seed."
    ]
