"""The gates that generated datasets may use."""

from typing import NamedTuple


class Gate(NamedTuple):
    """One line of a circuit. The angle is held as its text, so text and state cannot differ."""

    name: str
    qubits: tuple[int, ...]
    angle: str | None = None


Circuit = tuple[Gate, ...]

ROTATIONS = frozenset({"rx", "ry", "rz", "p", "crx", "cry", "crz", "cp"})
ARITY = {
    **dict.fromkeys(("h", "x", "y", "z", "s", "sdg", "t", "tdg", "sx", "rx", "ry", "rz", "p"), 1),
    **dict.fromkeys(("cx", "cy", "cz", "ch", "crx", "cry", "crz", "cp", "swap"), 2),
    "ccx": 3,
}


def hadamard_layer(qubits: int) -> Circuit:
    return tuple(Gate("h", (qubit,)) for qubit in range(qubits))
