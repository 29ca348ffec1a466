"""Stages: targets from outside the datasets, each by a function that its task names."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ketsmith.data.target_file import write_targets
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal, Named

Reader = Callable[[Path], list[np.ndarray] | dict[str, np.ndarray]]


def draw_haar(
    goal: Goal, haar: Callable[..., np.ndarray], qubits: int, number: int, seed: int, targets: Path
) -> None:
    drawn = haar(number, qubits, stream(seed, "haar", qubits))
    write_targets(targets, goal, {f"haar {index}": each for index, each in enumerate(drawn)})


def list_named(goal: Goal, named: Named, qubits: int, targets: Path) -> None:
    write_targets(targets, goal, named(qubits))


def own_targets(goal: Goal, reader: Reader, files: list[Path]) -> list[tuple[str, np.ndarray]]:
    """Each with the name that its file gives it, or else with its number."""
    every: list[tuple[str, np.ndarray]] = []
    for found in map(reader, files):
        if not isinstance(found, dict):
            found = {f"{goal.name} {k}": each for k, each in enumerate(found, len(every) + 1)}
        every += found.items()
    names = [name for name, _ in every]
    twice = {name for name, times in Counter(names).items() if times > 1}
    return [
        (f"{name} ({k})" if name in twice else name, each)
        for k, (name, each) in enumerate(every, 1)
    ]


def read_own(
    goal: Goal,
    reader: Reader,
    file: list[Path],
    qubits: int,
    names: list[str],
    quantities: dict[str, list[float]],
    targets: Path,
) -> None:
    """`names` and `quantities` go with all the targets of the files, whatever their size."""
    every = own_targets(goal, reader, file)
    chosen = [index for index, (_, each) in enumerate(every) if goal.qubits(each) == qubits]
    named = {names[i] if names else every[i][0]: every[i][1] for i in chosen}
    values = {key: [each[i] for i in chosen] for key, each in quantities.items()}
    write_targets(targets, goal, named, values)
