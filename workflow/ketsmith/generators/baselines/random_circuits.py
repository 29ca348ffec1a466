"""The thesis's baseline, random circuits of the greatest length that ignore the target."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.data.transpile import Transpiler
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.render import render


def proposer(language: str, family: Family) -> Propose:
    transpile = Transpiler(family)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuits = map(
            transpile, *family.within(target.allowed_gates).draw(count, max(family.lengths), rng)
        )
        return [(render(c, family.qubits, language), 0) for c in circuits]

    return propose
