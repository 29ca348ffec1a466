"""Stages: targets from outside the datasets, each by a function that its task names."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ketsmith.data.target_file import write_targets
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal, Named


def draw_haar(
    goal: Goal, haar: Callable[..., np.ndarray], qubits: int, number: int, seed: int, targets: Path
) -> None:
    drawn = haar(number, qubits, stream(seed, "haar", qubits))
    write_targets(targets, goal, {f"haar {index}": each for index, each in enumerate(drawn)})


def list_named(goal: Goal, named: Named, qubits: int, targets: Path) -> None:
    write_targets(targets, goal, named(qubits))


def read_own(
    goal: Goal,
    reader: Callable[[Path], list[np.ndarray]],
    file: Path,
    qubits: int,
    names: list[str],
    quantities: dict[str, list[float]],
    targets: Path,
) -> None:
    """`names` and `quantities` go with all the targets of the file, whatever their size."""
    every = reader(file)
    chosen = [index for index, each in enumerate(every) if goal.qubits(each) == qubits]
    named = {names[i] if names else f"{goal.name} {i + 1}": every[i] for i in chosen}
    values = {key: [each[i] for i in chosen] for key, each in quantities.items()}
    write_targets(targets, goal, named, values)
