"""`prepare` beside Qiskit, qclib and BQSKit."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import psutil

from ketsmith.bench.circuits import thesis_family
from ketsmith.bench.measure import Row, row, timed
from ketsmith.bench.peers import Peer, library, low_rank, state_preparation
from ketsmith.data.pool import draw_pool, interleave
from ketsmith.parquet import states_of
from ketsmith.quantum.vectors import haar_states, normalised
from ketsmith.seeds import stream
from ketsmith.synthesis.preparation import synthesise
from ketsmith.tasks.state import GOAL

SEED = 2024  # no setting of the search was chosen on these states
STATES = {("thesis", 3): 20, ("thesis", 4): 20, ("haar", 3): 10, ("haar", 4): 5}
STATES |= {("haar", 5): 5, ("haar", 6): 3, ("haar", 7): 2, ("haar", 8): 1, ("real", 8): 1}
BQSKIT_UP_TO = 4
Count = Callable[[np.ndarray], int]


def _states(kind: str, qubits: int, count: int) -> np.ndarray:
    if kind == "haar":
        return haar_states(count, qubits, stream(SEED, "bench", qubits))
    if kind == "real":
        return normalised(haar_states(count, qubits, stream(SEED, "real", qubits)).real) + 0j
    return states_of(interleave(draw_pool(thesis_family(qubits), GOAL, 1000, SEED), SEED))[:count]


def _cpu_seconds_with_children() -> float:
    """BQSKit works in other processes."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def _measure(count: Count, states: np.ndarray) -> tuple[float, float]:
    """Mean seconds and CNOTs."""
    seconds, counts = timed(lambda: [count(state) for state in states], _cpu_seconds_with_children)
    return seconds / len(states), float(np.mean(counts))


def prepare() -> Iterator[Row]:
    bqskit, compilers = library("bqskit"), library("bqskit.compiler")

    def by(peer: Peer, state: np.ndarray) -> int:
        circuit = peer(state, 1)
        assert circuit is not None
        return circuit.num_nonlocal_gates()

    def by_bqskit(compiler: object, state: np.ndarray) -> int:
        target = library("bqskit.qis").StateVector(state)
        circuit = bqskit.compile(target, max_synthesis_size=BQSKIT_UP_TO, compiler=compiler, seed=0)
        return circuit.count(library("bqskit.ir.gates").CNOTGate())

    with compilers.Compiler(num_workers=1) as compiler:
        peers: dict[str, Count] = {
            "Qiskit": partial(by, state_preparation),
            "qclib": partial(by, low_rank),
            "BQSKit": partial(by_bqskit, compiler),
        }
        for count in peers.values():
            count(haar_states(1, 2, stream(SEED))[0])  # imports are not timed
        for (kind, qubits), size in STATES.items():
            states = _states(kind, qubits, size)
            seconds, ours = _measure(lambda state: synthesise(state).cx, states)
            for name, count in peers.items():
                if name != "BQSKit" or qubits <= BQSKIT_UP_TO:
                    baseline, theirs = _measure(count, states)
                    measured = {"work": f"one of {size} states", "cx": ours, "baseline_cx": theirs}
                    yield row(f"prepare-{kind}-{qubits}q", name, baseline, seconds, **measured)
