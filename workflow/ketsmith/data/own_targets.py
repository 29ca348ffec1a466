"""Stage: the user's own targets of one size."""

from pathlib import Path

from ketsmith.data.target_file import write_targets
from ketsmith.quantum.state_files import read_states_file


def run(file: Path, qubits: int, targets: Path) -> None:
    listed = enumerate(read_states_file(file), start=1)
    write_targets(targets, {f"state {n}": state for n, state in listed if len(state) == 2**qubits})
