"""The thesis's task: prepare a state from |0...0>."""

from ketsmith.quantum.vectors import amplitudes_text, zero_state
from ketsmith.tasks.goal import Goal

GOAL = Goal(
    "state",
    zero_state,
    amplitudes_text,
    "takes {qubits} qubits from the all-zero state to the state vector {target}",
    as_in_the_thesis=True,
)
