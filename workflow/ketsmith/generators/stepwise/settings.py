"""What the rules tell the stepwise generator's training."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from ketsmith.data.random_circuits import Family


@dataclass(frozen=True)
class Curriculum:
    family: Family
    width: int
    imitation_steps: int
    practice_steps: int
    seed: int


def stored_form(settings: Any) -> Any:
    """Settings as they are hashed. In format version 1, a family has no empty coupling."""
    stored = to_jsonable_python(settings)
    if stored["family"]["coupling"] is None:
        del stored["family"]["coupling"]
    return stored
