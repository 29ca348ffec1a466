"""Figure 2.4."""

from pathlib import Path

from ketsmith.report.plotting import Drawn, new_figure
from ketsmith.report.thesis.one_record import (
    amplitude_lines,
    circuit_panel,
    example_record,
    text_panel,
)
from ketsmith.tasks.state import GOAL

TITLE = "How a record is made"
CAPTION = "One record of the dataset, from the random draw to the prompt."


def draw(train: Path) -> Drawn:
    record = example_record(train)
    figure = new_figure(4.6)
    axes = figure.subplot_mosaic("aaa;bbb;cde", height_ratios=[1, 1, 1.3])
    circuit_panel(axes["a"], "1. Draw random gates", record["drawn_qasm"], record["qubits"])
    circuit_panel(axes["b"], "2. Transpile at level 1", record["qasm"], record["qubits"])
    text_panel(axes["c"], "3. Write it, rounding angles", record["qasm"], 38, 13)
    text_panel(axes["d"], "4. Simulate; keep it if new", amplitude_lines(record["state"]), 38)
    asked = GOAL.question(record["state"], "qasm", record["allowed_gates"])
    text_panel(axes["e"], "5. Round it into a prompt", asked, 38, 13)
    return figure, [record["note"]]
