"""A given number of CNOTs, with the one-qubit gates around them fitted to each target.

Many fits race in one batch, each with a layout of the CNOTs and random gates to start from. The
steps are those of `ansatz.fit_layouts`, which neither drops the laggards early nor counts its work.
"""

from itertools import combinations

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.baselines.rotations import as_rotations
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import qubit_count
from ketsmith.synthesis.ansatz import _linearised, _nudged, random_gates, shuffles_of
from ketsmith.synthesis.cuts import all_cuts
from ketsmith.synthesis.methods.search import Layouts
from ketsmith.synthesis.problem import EXACT
from ketsmith.synthesis.slots import Slots

# These were chosen on random states of the seed 9001, which are no study's targets.
STARTS_PER_LAYOUT, FEWEST_FITS, MOST_FITS = 8, 32, 192
ROUNDS = (6, 4, 8, 30)  # the steps of each
ONE_IN = 4  # of a round's fits goes on to the next


def starting_layouts(family: Family, cnots: int, rng: np.random.Generator) -> np.ndarray:
    """[fit, CNOT, 2]: all layouts of the coupled pairs, or a random choice if they are too many."""
    pairs = tuple(filter(family.couples, combinations(range(family.qubits), 2)))
    if not pairs:
        return np.zeros((FEWEST_FITS, 0, 2), dtype=int)
    # A layout that cannot be exact may still come closest, so no cut needs a CNOT.
    source = Layouts(family.qubits, pairs, np.zeros(len(all_cuts(family.qubits))), rng)
    layouts = source.edges[np.array(source.at_random(cnots, MOST_FITS), dtype=int)]
    fits = np.clip(STARTS_PER_LAYOUT * len(layouts), FEWEST_FITS, MOST_FITS)
    return layouts[np.arange(fits) % len(layouts)]


def race(target: np.ndarray, layouts: np.ndarray, rng: np.random.Generator) -> tuple[Slots, int]:
    """The best fit, with its gates between CZs, and the simulator calls of all fits."""
    qubits = qubit_count(target)
    gates, shuffles = random_gates(layouts, qubits, rng), shuffles_of(layouts, qubits)
    normal, damping = _linearised(gates, shuffles, target), np.full(len(layouts), 0.1)
    # The equations have a row for the fit's state and one for each derivative. Each is a call.
    rows, evaluated = normal.shape[1], len(layouts)
    for steps in ROUNDS:
        for _ in range(steps):
            if normal[:, 0, 0].min() <= EXACT:
                break
            system = normal[:, 1:, 1:] + damping[:, None, None] * np.eye(rows - 1)
            trial = _nudged(gates, -np.linalg.solve(system, normal[:, 1:, :1])[..., 0])
            trial_normal = _linearised(trial, shuffles, target)
            evaluated += len(trial)
            better = trial_normal[:, 0, 0] < normal[:, 0, 0]
            gates[better], normal[better] = trial[better], trial_normal[better]
            damping = np.clip(damping * np.where(better, 0.3, 4), 1e-13, 1e3)
        kept = np.argsort(normal[:, 0, 0], kind="stable")[: max(1, len(gates) // ONE_IN)]
        layouts, shuffles = layouts[kept], shuffles[kept]
        gates, normal, damping = gates[kept], normal[kept], damping[kept]
    return Slots(gates[0], layouts[0]), evaluated * rows


def proposer(language: str, family: Family, cnots: int) -> Propose:
    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        best, calls = race(target.state, starting_layouts(family, cnots, rng), rng)
        circuit = as_rotations(best.with_czs(), family.qubits, family.gates)
        return [(render(circuit, family.qubits, language), calls)]

    return propose
