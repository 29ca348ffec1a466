"""What the rules tell the stepwise generator's training."""

from dataclasses import dataclass

from ketsmith.data.random_circuits import Family


@dataclass(frozen=True)
class Curriculum:
    family: Family
    width: int
    imitation_steps: int
    practice_steps: int
    seed: int
