"""What the rules tell a generator that works on one target at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Draws:
    generator: str
    language: str
    targets: int  # the first so many
    samples: int
    repeats: int
    seed: int
