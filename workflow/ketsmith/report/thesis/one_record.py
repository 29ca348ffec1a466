"""The one record that several figures follow, and the panels that show its texts and circuits."""

import textwrap
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from matplotlib.axes import Axes

from ketsmith.files import Json
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.vectors import qubit_count
from ketsmith.replies.qasm import read_qasm

CANDIDATES = 2000
FONT_SIZE = 6.5


def example_record(train: Path) -> Json:
    """The first short record that has a CNOT and a rotation, and that transpiling shortened."""
    table = read_table(train, where=pc.field("record_id") < 2 * CANDIDATES).slice(0, CANDIDATES)
    states = states_of(table)
    qubits = qubit_count(states)
    merits = [
        [
            3 * qubits <= row["drawn_gates"] <= 4 * qubits,
            "\ncx" in row["qasm"] and "pi/" in row["qasm"],
            row["qasm"].count("\n") < row["drawn_qasm"].count("\n") - 1,
            np.ptp(np.abs(state)) > 0.2,
        ]
        for row, state in zip(table.to_pylist(), states, strict=True)
    ]
    best = int(np.count_nonzero(merits, axis=1).argmax())
    record = table.slice(best, 1).to_pylist()[0]
    note = f"Record {record['record_id']} of {train.parent.name}."
    return record | {"state": states[best], "qubits": qubits, "note": note}


def text_panel(axes: Axes, title: str, text: str, columns: int, max_lines: int = 22) -> None:
    printable = "".join(c if c == "\n" or " " <= c <= "~" else "?" for c in text)
    lines = [
        part for line in printable.split("\n") for part in textwrap.wrap(line, columns) or [""]
    ]
    if len(lines) > max_lines:
        lines = [*lines[: max_lines - 1], "[...]"]
    axes.set(xticks=[], yticks=[], facecolor="#F4F4F4")
    axes.spines[:].set_visible(False)
    axes.set_title(title, loc="left", parse_math=False)
    axes.annotate(
        "\n".join(lines),
        (0, 1),
        (5, -5),
        xycoords="axes fraction",
        textcoords="offset points",
        va="top",
        family="monospace",
        size=FONT_SIZE,
        parse_math=False,
        in_layout=False,
    )


def circuit_panel(axes: Axes, title: str, qasm: str, qubits: int) -> None:
    style = {"name": "bw", "fontsize": 9, "subfontsize": 6}
    read_qasm(qasm, qubits).draw("mpl", ax=axes, style=style, fold=-1)
    axes.set_anchor("NW")
    axes.set_title(title, loc="left")


def amplitude_lines(state: np.ndarray, places: int = 4, most: int = 8) -> str:
    width = len(state).bit_length() - 1
    lines = [
        f"|{index:0{width}b}>  {value.real + 0:+.{places}f} {value.imag + 0:+.{places}f}j"
        for index, value in enumerate(np.round(state[:most], places))
    ]
    return "\n".join([*lines, "..."] if len(state) > most else lines)
