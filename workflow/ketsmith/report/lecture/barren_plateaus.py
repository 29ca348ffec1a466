"""The variance of gradients against qubits and depth."""

import numpy as np
from matplotlib import colormaps

from ketsmith.evaluation.statistics import Z95
from ketsmith.files import Json
from ketsmith.report.plotting import BLUE, GREY, Drawn, new_figure

TITLE = "Barren plateaus"
CAPTION = "The variance of one derivative over random layered circuits."
NOISE_FLOOR = 1e-20


def draw(record: Json) -> Drawn:
    figure = new_figure(3.0)
    left, right = figure.subplots(1, 2)
    plots, fit = record["plots"], {row["metric"]: row["value"] for row in record["rows"]}
    qubits = np.array([plot["qubits"] for plot in plots])
    variance, error = (np.array([plot[key][-1] for plot in plots]) for key in ("variance", "error"))
    slope, low, high = (fit[f"variance_exponent{end}"] for end in ("", "_low", "_high"))
    centred, level = qubits - qubits.mean(), np.log2(variance).mean()
    left.errorbar(qubits, variance, Z95 * error, fmt="o", color=BLUE, label="measured")
    fitted, expected = 2 ** (level + slope * centred), 2 ** (level - centred)
    label = f"fit: exponent {slope:.2f} [{low:.2f}, {high:.2f}]"
    left.plot(qubits, fitted, color=BLUE, lw=0.9, label=label)
    left.plot(qubits, expected, "--", color=GREY, label="the lecture's $2^{-n}$, scaled")
    left.set(xlabel="Qubits n, with 10n layers", xticks=qubits)
    left.set(yscale="log", ylabel="Variance of the gradient")
    left.legend()
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(plots)))
    for plot, colour in zip(plots, colours, strict=True):
        shown = np.array(plot["variance"]) > NOISE_FLOOR
        depths, values, errors = (
            np.array(plot[key])[shown] for key in ("depths", "variance", "error")
        )
        right.errorbar(
            depths, values, Z95 * errors, color=colour, lw=0.9, capsize=0, label=str(plot["qubits"])
        )
    right.set(yscale="log", xlabel="Layers")
    right.legend(title="Qubits", ncols=1 + len(plots) // 7, loc="upper left", bbox_to_anchor=(1, 1))
    circuits = record["settings"]["plateau_circuits"]
    return figure, [
        f"{circuits} random circuits for each number of qubits, with 95% intervals. H = Z₁Z₂."
    ]
