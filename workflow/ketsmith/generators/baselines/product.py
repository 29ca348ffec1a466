"""The best product state, which takes no CNOT at all."""

import numpy as np

from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.gates import Gate
from ketsmith.quantum.overlaps import best_product
from ketsmith.quantum.render import render


def proposer(language: str) -> Propose:
    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        factors, gates = best_product(target.state, rng), []
        for qubit, (zero, one) in enumerate(factors):
            gates.append(Gate("ry", (qubit,), f"{2 * np.arctan2(abs(one), abs(zero)):.6f}"))
            gates.append(Gate("rz", (qubit,), f"{np.angle(one * zero.conjugate()):.6f}"))
        return [(render(tuple(gates), len(factors), language), 0)]

    return propose
