"""Stage: the user's own targets of one size."""

from pathlib import Path

from ketsmith.data.target_file import write_targets
from ketsmith.states.files import read_states_file


def run(
    file: Path, qubits: int, names: list[str], quantities: dict[str, list[float]], targets: Path
) -> None:
    """`names` and `quantities` go with all the states of the file, whatever their size."""
    states = read_states_file(file)
    chosen = [index for index, state in enumerate(states) if len(state) == 2**qubits]
    named = {names[index] if names else f"state {index + 1}": states[index] for index in chosen}
    write_targets(
        targets, named, {key: [each[i] for i in chosen] for key, each in quantities.items()}
    )
