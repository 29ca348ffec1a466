"""Judge samples by their text alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ketsmith.evaluation.aer import cnots_in, final_states, states_along
from ketsmith.evaluation.invalid import InvalidCircuit
from ketsmith.evaluation.read_sample import read_sample


class Verdict(NamedTuple):
    qasm: str | None = None
    reason: str | None = None
    detail: str | None = None
    gate_counts: dict[str, int] | None = None
    states: np.ndarray | None = None  # the last, or all that the circuit passes through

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

    def fidelity(self, target: np.ndarray) -> float:
        return 0.0 if self.state is None else min(1.0, abs(np.vdot(target, self.state)) ** 2)

    def prefix_fidelity(self, target: np.ndarray) -> float:
        return (
            0.0 if self.states is None else min(1.0, np.abs(self.states @ target.conj()).max() ** 2)
        )


CUT_OFF = Verdict(reason="cut off", detail="the token limit was reached")


def judge(samples: Sequence[tuple[str, str]], qubits: int, prefixes: bool = False) -> list[Verdict]:
    """A verdict on each (text, language). Equal samples are read and simulated once."""
    verdicts, valid = {}, {}
    for sample in dict.fromkeys(samples):
        try:
            valid[sample] = read_sample(*sample, qubits)
        except InvalidCircuit as invalid:
            verdicts[sample] = Verdict(reason=invalid.reason, detail=invalid.detail)
    simulate = states_along if prefixes else final_states
    states = simulate([circuit for circuit, _ in valid.values()], qubits)
    for (sample, (circuit, qasm)), state in zip(valid.items(), states, strict=True):
        verdicts[sample] = Verdict(qasm, gate_counts=dict(circuit.count_ops()), states=state)
    return [verdicts[sample] for sample in samples]
