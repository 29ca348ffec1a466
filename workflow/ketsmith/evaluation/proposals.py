"""Stage: do CNOT layouts from the stepwise generator beat random ones, given the same time?"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ketsmith.data.target_file import exact_states
from ketsmith.generators.stepwise.policy import Policy
from ketsmith.generators.stepwise.propose import load_policy
from ketsmith.parquet import write_table
from ketsmith.progress import Progress
from ketsmith.quantum.states import qubit_count
from ketsmith.seeds import stream
from ketsmith.synthesis.constructions import by_qiskit
from ketsmith.synthesis.coupling import all_pairs
from ketsmith.synthesis.layouts import Layout
from ketsmith.synthesis.operations import cnots
from ketsmith.synthesis.search import Effort, Search
from ketsmith.synthesis.solver import EXACT

BATCH, ROLLOUTS = 8, 32
EXPLORING_TEMPERATURE = 0.6
Source = Callable[[Search], Callable[[int], list[Layout]]]


def random_layouts(search: Search) -> Callable[[int], list[Layout]]:
    return lambda count: search.layouts.at_random(count, BATCH)


def proposed_layouts(policy: Policy, search: Search) -> Callable[[int], list[Layout]]:
    """The last CNOTs of the policy's circuits, with random ones in front where they are too few."""
    edges, rng = all_pairs(search.qubits), search.effort.rng
    circuits = policy.propose(search.state, ROLLOUTS, rng, EXPLORING_TEMPERATURE)
    pairs = [
        [edges.index((min(g.qubits), max(g.qubits))) for g in c if len(g.qubits) == 2]
        for c in circuits
    ]

    def draw(count: int) -> list[Layout]:
        filled = np.array(
            [[*rng.integers(len(edges), size=count), *own][len(own) :] for own in pairs], dtype=int
        )
        return search.layouts.distinct(
            rng.permutation(filled[search.layouts.plausible(filled)]).tolist(), BATCH
        )

    return draw


def fewest_cnots(
    state: np.ndarray, source: Source, seconds: float, rng: np.random.Generator
) -> int:
    """Both sources start from Qiskit's count, and try every lower one in turn until time is up."""
    qubits = qubit_count(state)
    search = Search(state, all_pairs(qubits), EXACT, cnots(by_qiskit(state)), Effort(rng, qubits))
    deadline = time.process_time() + seconds
    draw, count = source(search), search.bound
    while search.limit > search.bound and time.process_time() < deadline:
        search.attempt((draw(count) * BATCH)[:BATCH], BATCH)
        count = count + 1 if count + 1 < search.limit else search.bound
    return search.limit


def run(number: int, seconds: float, model: Path, targets: Path, counts: Path) -> None:
    states = exact_states([targets])[:number]
    sources: dict[str, Source] = {
        "random": random_layouts,
        "stepwise": partial(proposed_layouts, load_policy(model)),
    }
    rows, progress = [], Progress(len(states), "targets")
    for target, state in enumerate(states):
        rng = stream("proposals", target)
        rows.append(
            {"target_id": target}
            | {n: fewest_cnots(state, s, seconds, rng) for n, s in sources.items()}
        )
        progress.advance()
    write_table(counts, pa.Table.from_pylist(rows))
