"""Checks a Clifford circuit against stabilisers, at any size and with its global phase.

Qiskit's tableau says whether the state is right. A tableau has no global phase, so that comes from
one amplitude, by Gauss sums over a quadratic form (as in de Beaudrap and Herbert, 2109.08629).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Clifford

from ketsmith.states.kinds import Stabilisers

GATES = {"h": np.array([[1, 1], [1, -1]]) / np.sqrt(2), "s": np.diag([1, 1j])}
CLIFFORD_WITHIN = 1e-9


class _Parity(NamedTuple):
    bits: int  # a mask of the bits that are summed
    plus: int = 0


def _members(mask: int) -> Iterator[int]:
    while mask:
        top = mask.bit_length() - 1
        yield top
        mask ^= 1 << top


@cache
def _spelling(entries: bytes) -> tuple[str, float]:
    """A one-qubit matrix as a word in h and s, first gate first, and the phase that is left."""
    wanted = np.frombuffer(entries, complex).reshape(2, 2)
    for length in range(7):
        for word in product(GATES, repeat=length):
            matrix = np.eye(2)
            for letter in word:
                matrix = GATES[letter] @ matrix
            factor = np.vdot(matrix, wanted) / 2
            if np.abs(wanted - factor * matrix).max() < CLIFFORD_WITHIN:
                return "".join(word), float(np.angle(factor))
    raise QiskitError("a one-qubit gate is not a Clifford gate.")


class _QuadraticState:
    """Hadamards on the `pending` qubits, after an even superposition of all bit strings.

    A string's phase has `turns[q]` quarter turns for each one, and a sign for each pair of ones
    that `pairs` joins.
    """

    def __init__(self, circuit: QuantumCircuit) -> None:
        self.qubits = circuit.num_qubits
        self.pending = (1 << self.qubits) - 1
        self.turns, self.pairs = [0] * self.qubits, [0] * self.qubits
        self.eighths, self.angle = 0, 0.0  # the global phase: the exact part, and the rest
        self._run(circuit, range(self.qubits))
        for qubit in range(self.qubits):
            self._value(qubit)

    def _run(self, circuit: QuantumCircuit, wires: Sequence[int]) -> None:
        self.angle += float(circuit.global_phase)
        wire = dict(zip(circuit.qubits, wires, strict=True))
        for step in circuit.data:
            qubits = [wire[qubit] for qubit in step.qubits]
            if step.name == "barrier":
                continue
            if step.name in ("cx", "cz"):
                target = (step.name == "cx") << qubits[1]
                self.pending ^= target
                self._sign(self._value(qubits[1]), self._value(qubits[0]))
                self.pending ^= target
            elif len(qubits) == 1 and step.matrix is not None:
                word, angle = _spelling(np.asarray(step.matrix, complex).tobytes())
                self.angle = (self.angle + angle) % (2 * np.pi)
                for letter in word:
                    if letter == "h":
                        self.pending ^= 1 << qubits[0]
                    else:
                        self._turn(self._value(qubits[0]), 1)
            elif step.operation.definition is not None:
                self._run(step.operation.definition, qubits)
            else:
                raise QiskitError(f"{step.name} is not a Clifford gate.")

    def _turn(self, parity: _Parity, way: int) -> None:
        """Multiply by i ** (way × parity), where way is ±1."""
        self.eighths += 2 * way * parity.plus
        for bit in _members(parity.bits):
            self.turns[bit] += -way if parity.plus else way
            self.pairs[bit] ^= parity.bits ^ 1 << bit

    def _sign(self, one: _Parity, other: _Parity) -> None:
        """Multiply by −1 where both parities are odd."""
        self.eighths += 4 * one.plus * other.plus
        for first, second in ((one, other), (other, one)):
            for bit in _members(first.bits):
                self.turns[bit] += 2 * second.plus + (second.bits >> bit & 1)
                self.pairs[bit] ^= second.bits

    def _absorb(self, qubit: int) -> _Parity:
        """Start the sum of a pending Hadamard: returns what the summed bit's sign depends on."""
        parity = _Parity(self.pairs[qubit] | 1 << qubit, self.turns[qubit] >> 1 & 1)
        for bit in _members(self.pairs[qubit]):
            self.pairs[bit] ^= 1 << qubit
        self.pairs[qubit] = self.turns[qubit] = 0
        self.pending ^= 1 << qubit
        return parity

    def _value(self, qubit: int) -> _Parity:
        """What the qubit reads, as a parity of bits that are not pending."""
        while self.pending >> qubit & 1:
            partner = next(_members(self.pairs[qubit] & self.pending), qubit)
            odd = [bit for bit in (qubit, partner) if self.turns[bit] % 2]
            if odd:  # 1 + i (−1)^p = √2 exp(iπ/4) (−i)^p
                self.eighths += 1
                self._turn(self._absorb(odd[0]), -1)
            elif partner != qubit:  # the sum of (−1)^(st + sp + tq) over s and t is 2 (−1)^pq
                self._sign(_Parity(1 << qubit), _Parity(1 << partner))
                self._sign(self._absorb(qubit), self._absorb(partner))
            else:
                return _Parity(self.pairs[qubit], self.turns[qubit] >> 1 & 1)
        return _Parity(1 << qubit)

    def completed(self, index: int) -> int:
        """The basis state in the support that agrees with `index` where nothing is pending."""
        free = index = index & ~self.pending
        for qubit in _members(self.pending):
            index |= ((self.pairs[qubit] & free).bit_count() + self.turns[qubit] // 2) % 2 << qubit
        return index

    def first_index(self) -> int:
        directions: dict[int, int] = {}
        for qubit in _members((1 << self.qubits) - 1 ^ self.pending):
            direction = 1 << qubit | self.pairs[qubit] & self.pending
            while direction.bit_length() in directions:
                direction ^= directions[direction.bit_length()]
            directions[direction.bit_length()] = direction
        index = self.completed(0)
        for direction in sorted(directions.values(), reverse=True):
            index = min(index, index ^ direction)
        return index

    def phase(self, index: int) -> complex:
        ones = index & ~self.pending
        turns = sum(self.turns[q] + (self.pairs[q] & ones).bit_count() for q in _members(ones))
        return complex(np.exp(1j * (self.angle + (self.eighths + 2 * turns) % 8 * np.pi / 4)))


def overlap(circuit: QuantumCircuit, state: Stabilisers) -> complex:
    """⟨state|circuit|0⟩ if the circuit's gates are Clifford gates and make the state, or else 0."""
    if circuit.num_qubits != state.qubits:
        return 0j
    strings = np.column_stack([state.x, state.z, state.negative])
    tableau = Clifford(np.vstack([np.zeros_like(strings), strings]), validate=False)
    try:
        undone = tableau.compose(circuit.inverse())
        if undone.stab_x.any() or undone.stab_phase.any():
            return 0j
        made = _QuadraticState(circuit)
    except QiskitError:
        return 0j
    return made.phase(made.first_index())
