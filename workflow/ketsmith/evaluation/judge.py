"""Judge samples by their text alone."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit

from ketsmith.evaluation.aer import cnots_in, final_states, states_along
from ketsmith.quantum.vectors import zero_state
from ketsmith.replies.invalid import InvalidCircuit
from ketsmith.replies.read_sample import read_sample

SAME_PHASE = 1e-4


class Verdict(NamedTuple):
    qasm: str | None = None
    reason: str | None = None
    detail: str | None = None
    gate_counts: dict[str, int] | None = None
    states: np.ndarray | None = None  # the last, or all that the circuit passes through
    pairs: frozenset[tuple[int, int]] = frozenset()  # the qubits that some gate joins
    two_qubit_depth: int | None = None

    @property
    def state(self) -> np.ndarray | None:
        return None if self.states is None else self.states[-1]

    @property
    def gates(self) -> int | None:
        return None if self.gate_counts is None else sum(self.gate_counts.values())

    @property
    def cx(self) -> int | None:
        if self.gate_counts is None:
            return None
        return sum(count * cnots_in(name) for name, count in self.gate_counts.items())

    @property
    def t_gates(self) -> int | None:
        counts = self.gate_counts
        return None if counts is None else counts.get("t", 0) + counts.get("tdg", 0)

    def fidelity(self, target: np.ndarray) -> float:
        return 0.0 if self.state is None else min(1.0, abs(np.vdot(target, self.state)) ** 2)

    def has_phase_of(self, target: np.ndarray) -> bool:
        return self.state is not None and abs(np.angle(np.vdot(target, self.state))) < SAME_PHASE

    def prefix_fidelity(self, target: np.ndarray) -> float:
        return (
            0.0 if self.states is None else min(1.0, np.abs(self.states @ target.conj()).max() ** 2)
        )


CUT_OFF = Verdict(reason="cut off", detail="the token limit was reached")


def _wiring(circuit: QuantumCircuit) -> tuple[frozenset[tuple[int, int]], int]:
    """Its pairs, and the most gates on several qubits that follow one another."""
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    pairs, depths = set[tuple[int, int]](), [0] * circuit.num_qubits
    for qubits in (step.qubits for step in circuit.data):
        if len(qubits) > 1:
            wires = sorted(index[qubit] for qubit in qubits)
            pairs.update(combinations(wires, 2))
            depth = 1 + max(depths[wire] for wire in wires)
            for wire in wires:
                depths[wire] = depth
    return frozenset(pairs), max(depths)


def judge(
    samples: Sequence[tuple[str, str]],
    qubits: int,
    prefixes: bool = False,
    start: Callable[[int], np.ndarray] = zero_state,
) -> list[Verdict]:
    """A verdict on each (text, language). Equal samples are read and simulated once."""
    verdicts, valid = {}, {}
    for sample in dict.fromkeys(samples):
        try:
            valid[sample] = read_sample(*sample, qubits)
        except InvalidCircuit as invalid:
            verdicts[sample] = Verdict(reason=invalid.reason, detail=invalid.detail)
    simulate = states_along if prefixes else final_states
    states = simulate([circuit for circuit, _ in valid.values()], start(qubits))
    for (sample, (circuit, qasm)), state in zip(valid.items(), states, strict=True):
        verdicts[sample] = Verdict(
            qasm, None, None, dict(circuit.count_ops()), state, *_wiring(circuit)
        )
    return [verdicts[sample] for sample in samples]
