"""Figure 2.1."""

from pathlib import Path

import numpy as np
from qiskit.quantum_info import Pauli, Statevector

from ketsmith.replies.qasm import read_qasm
from ketsmith.report.plotting import BLUE, GREY, ORANGE, Drawn, new_figure
from ketsmith.report.thesis.one_record import example_record

TITLE = "A qubit on the Bloch sphere"
CAPTION = (
    "Qubit 0 of one dataset record, after each gate of its circuit. Entanglement with other "
    "qubits pulls the vector inside the sphere."
)
POLES = {"|0⟩": (0, 0, 1), "|1⟩": (0, 0, -1), "x  |+⟩": (1, 0, 0), "y  |+i⟩": (0, 1, 0)}


def draw(train: Path) -> Drawn:
    record = example_record(train)
    circuit = read_qasm(record["qasm"], record["qubits"])
    states = [Statevector.from_int(0, 2 ** record["qubits"])]
    for step in circuit.data:
        wires = [circuit.find_bit(qubit).index for qubit in step.qubits]
        states.append(states[-1].evolve(step.operation, wires))
    path = np.array([[s.expectation_value(Pauli(p), [0]).real for p in "XYZ"] for s in states])

    figure = new_figure(3.6)
    axes = figure.add_subplot(projection="3d")
    turn = np.linspace(0, 2 * np.pi, 100)
    for shift in range(3):
        axes.plot(
            *np.roll([np.cos(turn), np.sin(turn), 0 * turn], shift, 0), color="#BBBBBB", lw=0.6
        )
    polar, around = np.meshgrid(turn[:51], turn)
    sphere = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)
    axes.plot_surface(*sphere, color="#56B4E9", alpha=0.06, linewidth=0, rasterized=True)
    for label, (x, y, z) in POLES.items():
        axes.plot([-x, x], [-y, y], [-z, z], color=GREY, lw=0.6)
        axes.text(1.45 * x, 1.25 * y, 1.15 * z, label, ha="center", va="center")
    axes.plot(*path.T, "o--", color=ORANGE, lw=1, label="after each gate")
    end = ", ".join(f"{value + 0:.2f}" for value in path[-1].round(2))
    axes.quiver(
        0, 0, 0, *path[-1], color=BLUE, lw=2, arrow_length_ratio=0.12, label=f"final: ({end})"
    )
    axes.set(xlim=(-1, 1), ylim=(-1, 1), zlim=(-1, 1))
    axes.set_box_aspect((1, 1, 1), zoom=1.35)
    axes.view_init(18, 25)
    axes.set_axis_off()
    figure.legend(loc="upper right")
    return figure, [record["note"]]
