"""What HHL's clock qubits buy and cost."""

import numpy as np
import pandas as pd

from ketsmith.files import Json
from ketsmith.report.plotting import Drawn, new_figure
from ketsmith.report.results import some

TITLE = "HHL against its clock"
CAPTION = "The accuracy, success probability and size of the HHL circuit."
PANELS = {
    "infidelity": "1 − fidelity with NumPy's solution",
    "success": "Success probability",
    "gates": "Gates",
    "cx": "CNOTs",
}


def draw(record: Json) -> Drawn:
    table = pd.DataFrame(some(record["plots"])).eval("infidelity = 1 - fidelity")
    figure = new_figure(2.6)
    first, second, third = figure.subplots(1, 3)
    for axes, (column, label) in zip((first, second, third, third), PANELS.items(), strict=True):
        values = table.groupby("clock_qubits")[column]
        mean, line = values.mean(), "s--" if column == "cx" else "o-"
        span = np.abs([values.min() - mean, values.max() - mean])
        axes.errorbar(mean.index, mean, span, fmt=line, label=label)
        axes.set(xlabel="Clock qubits", ylabel="U and CX gates" if axes is third else label)
    first.set_yscale("log")
    second.set_ylim(bottom=0)
    third.set_ylim(bottom=0)
    third.legend()
    return figure, [
        f"The circle's least-squares system of size {table['size'].max()}. Bars span "
        f"{record['settings']['seeds']} seeds."
    ]
