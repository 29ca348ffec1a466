"""Stage: targets from outside the datasets: Haar-random states, or named ones."""

from pathlib import Path

from ketsmith.data.target_file import write_targets
from ketsmith.quantum.named_states import named_states
from ketsmith.quantum.vectors import haar_states
from ketsmith.seeds import stream


def draw_haar(qubits: int, number: int, seed: int, targets: Path) -> None:
    drawn = haar_states(number, qubits, stream(seed, "haar", qubits))
    write_targets(targets, {f"haar {index}": state for index, state in enumerate(drawn)})


def list_named(qubits: int, targets: Path) -> None:
    write_targets(targets, named_states(qubits))
