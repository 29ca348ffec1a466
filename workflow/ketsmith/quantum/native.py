"""Circuits of RY, RZ and CX, rewritten for a device's own gates.

Each gate has one fixed template, so an angle stays a simple function of the old one, which a
transpiler would not promise. All holds up to a global phase.
"""

from collections.abc import Collection
from fractions import Fraction

from ketsmith.quantum.angles import multiple_of_pi, pi_text, radians
from ketsmith.quantum.gates import Circuit, Gate

NEEDS = "rz, one of ry, rx and sx, and cx or cz"


def has_rotations(gates: Collection[str]) -> bool:
    return "rz" in gates and not {"ry", "rx", "sx"}.isdisjoint(gates)


def has_everything(gates: Collection[str]) -> bool:
    return has_rotations(gates) and not {"cx", "cz"}.isdisjoint(gates)


def _sum(one: str, other: str) -> str:
    multiples = [Fraction(0) if text == "0" else multiple_of_pi(text) for text in (one, other)]
    if multiples[0] is None or multiples[1] is None:
        return f"{radians(one) + radians(other):.6f}"
    return pi_text(1 - (1 - multiples[0] - multiples[1]) % 2)  # into (−π, π]


def _quarter_turn(qubit: tuple[int, ...], sign: int, gates: Collection[str]) -> list[Gate]:
    """RY(±π/2), which takes only one SX."""
    angle, opposite = pi_text(Fraction(sign, 2)), pi_text(Fraction(-sign, 2))
    if "ry" in gates or "rx" in gates:
        return _rewritten(Gate("ry", qubit, angle), gates)
    return [Gate("rz", qubit, opposite), Gate("sx", qubit), Gate("rz", qubit, angle)]


def _rewritten(gate: Gate, gates: Collection[str]) -> list[Gate]:
    last = gate.qubits[-1:]
    if gate.name in gates:
        return [gate]
    if gate.name == "cx":
        return [
            *_quarter_turn(last, -1, gates),
            Gate("cz", gate.qubits),
            *_quarter_turn(last, 1, gates),
        ]
    if "rx" in gates:
        return [Gate("rz", last, "-pi/2"), gate._replace(name="rx"), Gate("rz", last, "pi/2")]
    turn = Gate("rz", last, _sum(str(gate.angle), "pi"))
    return [Gate("sx", last), turn, Gate("sx", last), Gate("rz", last, "pi")]


def in_gate_set(circuit: Circuit, gates: Collection[str]) -> Circuit:
    """Two RZs in a row become one."""
    if all(gate.name in gates for gate in circuit):
        return circuit
    written: list[Gate] = []
    for gate in (new for old in circuit for new in _rewritten(old, gates)):
        sharing = (i for i in reversed(range(len(written))) if gate.qubits[0] in written[i].qubits)
        before = next(sharing, None)
        if before is not None and gate.name == written[before].name == "rz":
            written[before] = gate._replace(angle=_sum(str(written[before].angle), str(gate.angle)))
        else:
            written.append(gate)
    return tuple(written)
