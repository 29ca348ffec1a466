"""What the rules tell the scorer."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """What a dataset's own circuits keep to."""

    gates: Sequence[str]
    most_gates: int
    prefixes: bool = False  # whether to score every prefix of a circuit too
    coupling: Sequence[tuple[int, int]] | None = None
