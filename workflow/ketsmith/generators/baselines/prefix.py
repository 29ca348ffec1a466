"""Random gates that stop at their best prefix, which is search without any learning."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import trajectories
from ketsmith.quantum.vectors import fidelity, zero_state


def proposer(language: str, family: Family) -> Propose:
    length, opening = max(family.lengths), len(family.opening)
    start = zero_state(family.qubits)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuits, _ = family.within(target.allowed_gates).draw(count, length, rng)
        along = np.array([fidelity(s, target.state) for s in trajectories(circuits, start)])
        ends = opening + along[opening:].round(12).argmax(axis=0)
        return [
            (render(circuit[:end], family.qubits, language), length + 1)
            for circuit, end in zip(circuits, ends, strict=True)
        ]

    return propose
