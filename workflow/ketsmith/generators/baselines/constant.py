"""The best constant circuit: what a model scores that learns the data and ignores its prompt."""

from pathlib import Path

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.baselines import prepare
from ketsmith.generators.per_target import Propose
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.vectors import fix_phase


def closest_on_average(states: np.ndarray) -> np.ndarray:
    """The mean fidelity of ψ is <ψ|ρ|ψ> for the mean density matrix, so its top eigenvector."""
    return fix_phase(np.linalg.eigh(states.T @ states.conj() / len(states)).eigenvectors[:, -1])


def proposer(language: str, family: Family, train: Path) -> Propose:
    state = closest_on_average(states_of(read_table(train, ["state_re", "state_im"])))
    # A fixed seed, so that every set of targets gets the same circuit.
    wanted, fixed = Target(0, state, state, state, None), np.random.default_rng(0)
    ((text, _),) = prepare.proposer(language, family)(wanted, 1, fixed)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        return [(text, 0)]

    return propose
