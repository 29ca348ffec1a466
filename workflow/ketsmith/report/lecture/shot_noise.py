"""The error of the parameter-shift rule against shots."""

import numpy as np

from ketsmith.files import Json
from ketsmith.report.plotting import GREY, Drawn, new_figure

TITLE = "The parameter-shift rule"
CAPTION = "The gradient's error when expectation values come from a finite number of shots."


def draw(record: Json) -> Drawn:
    shots = np.array(record["plots"][0]["shots"])
    errors = np.array([plot["errors"] for plot in record["plots"]])
    mean, figure = errors.mean(axis=0), new_figure(2.7)
    axes = figure.subplots()
    span = np.abs([errors.min(axis=0), errors.max(axis=0)] - mean)
    axes.errorbar(shots, mean, span, fmt="o", label="measured")
    expected = mean[0] * np.sqrt(shots[0] / shots)
    axes.plot(shots, expected, "--", color=GREY, label=r"$1/\sqrt{\mathrm{shots}}$")
    axes.set(xscale="log", xlabel="Shots for each Pauli term and shift")
    axes.set(yscale="log", ylabel="RMS error of the gradient")
    axes.legend()
    exact = max(row["value"] for row in record["rows"] if row["setting"] == "exact")
    return figure, [
        f"{len(errors)} random 4-qubit circuits whose gates share parameters; bars span them. "
        f"Without shots, the rule differs from automatic differentiation by at most {exact:.0e}."
    ]
