"""The fidelity recipe's teacher itself: a formula that reads the same prompt as the model."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.recipes.fidelity.teacher import Teacher
from ketsmith.recipes.fidelity.tokens import taught_answers


def proposer(language: str, family: Family, cnot_price: float) -> Propose:
    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        (text,) = taught_answers(target.shown[None], Teacher(family, cnot_price), language)
        return [(text, 0)]

    return propose
