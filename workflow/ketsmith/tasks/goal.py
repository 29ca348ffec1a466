"""The mathematics of a task.

A target is a unit vector: what the right circuit makes of the task's start. A circuit's score is
the fidelity of its own outcome with that. So every task has the same files and statistics.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

from ketsmith.quantum.gates import Circuit
from ketsmith.quantum.simulator import trajectories
from ketsmith.quantum.vectors import round_amplitudes

LANGUAGE_NAMES = {"qasm": "OPENQASM 2.0", "python": "Python with Qiskit"}
Named = Callable[[int], dict[str, np.ndarray]]  # a task's well-known targets on so many qubits


@dataclass(frozen=True)
class Goal:
    name: str  # that of its task
    # For a circuit's qubits, the vector that it acts on. That may have further, higher qubits.
    start: Callable[[int], np.ndarray]
    text: Callable[[np.ndarray], str]  # a target as a prompt shows it
    wish: str  # what the circuit is to do, with {qubits} and {target} to fill in
    rounded: Callable[[np.ndarray], np.ndarray] = round_amplitudes  # to what a prompt shows
    # The thesis scores against the rounded target, and lets a state recur with other gates allowed.
    as_in_the_thesis: bool = False

    def outcomes(self, circuits: Sequence[Circuit], qubits: int) -> np.ndarray:
        return deque(trajectories(circuits, self.start(qubits)), maxlen=1)[0]

    def qubits(self, targets: np.ndarray) -> int:
        """Those of the circuits for one target, or for an array of them."""
        return _qubits(self.start, targets.shape[-1])

    def question(self, target: np.ndarray, language: str, gates: Sequence[str] | None) -> str:
        """In the thesis's words."""
        wish = self.wish.format(qubits=self.qubits(target), target=self.text(target))
        only = f" Use only these gates: {', '.join(gates)}." if gates else ""
        return f"Write a quantum circuit in {LANGUAGE_NAMES[language]} that {wish}.{only}"


@cache
def _qubits(start: Callable[[int], np.ndarray], length: int) -> int:
    return next(qubits for qubits in count(1) if len(start(qubits)) >= length)
