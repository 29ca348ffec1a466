"""The form of the fidelity recipe's answers.

The entangled pairs form a forest, with one CNOT on each edge. From the root outwards, a child is
turned by RY, flips its parent, and is given a phase by RZ. Then RY and RZ turn each qubit. An edge
whose RY is 0 does nothing, so a model can learn gradually, starting from product states.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ketsmith.quantum.gates import Circuit, Gate

Edge = tuple[int, int]  # a child and its parent
Kind = Literal["header", "pair", "entangle", "phase", "turn", "ry", "rz"]
ROTATION_OF = {"entangle": "ry", "phase": "rz", "ry": "ry", "rz": "rz"}


class Step(NamedTuple):
    """One token of an answer, but for its angle. `pair` and `turn` are comments that announce the
    next gates, so that no token has to settle both where a gate goes and how far it turns."""

    kind: Kind
    qubits: tuple[int, ...] = ()

    def gates(self, angle: str) -> Circuit:
        if self.kind not in ROTATION_OF:
            return ()
        rotation = Gate(ROTATION_OF[self.kind], self.qubits[:1], angle)
        return (rotation, Gate("cx", self.qubits)) if self.kind == "entangle" else (rotation,)


def steps_of(edges: Sequence[Edge], qubits: int) -> list[Step]:
    steps = [Step("header")]
    for edge in edges:
        steps += [Step("pair", edge), Step("entangle", edge), Step("phase", edge[:1])]
    steps.append(Step("turn"))
    for qubit in range(qubits):
        steps += [Step("ry", (qubit,)), Step("rz", (qubit,))]
    return steps
