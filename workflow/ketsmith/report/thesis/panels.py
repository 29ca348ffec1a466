"""Panels of text and circuits, for the figures that follow one record."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from ketsmith.evaluation.read_qasm import read_qasm

FONT_SIZE = 6.5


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
