"""Benchmarks of data generation and scoring."""

import multiprocessing
import resource
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit, qasm2, transpile
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator

from ketsmith.bench.measure import Row, row, timed
from ketsmith.data import dataset, expressibility, own_dataset, pool, targets
from ketsmith.data.random_circuits import Family
from ketsmith.evaluation.judge import judge
from ketsmith.parquet import states_of
from ketsmith.quantum.angles import radians
from ketsmith.quantum.named_states import named_states
from ketsmith.recipes.fidelity.dataset import without_prompts_of
from ketsmith.recipes.oracle.dataset import with_oracle_circuits
from ketsmith.study.cells import family_of
from ketsmith.study.schema import Circuits
from ketsmith.tasks.state import GOAL

CIRCUITS = 3000


def thesis_family(qubits: int) -> Family:
    return family_of(Circuits(), qubits)


def data() -> Iterator[Row]:
    """ketsmith does all that the pool stage does. The baseline is spared the drawing, the check
    for unique states and the second language."""
    family, rng = thesis_family(3), np.random.default_rng(0)
    drawn = [c for length in family.lengths for c in family.draw(CIRCUITS // 10, length, rng)[0]]

    def plain(circuits: list) -> None:
        for gates in circuits:
            circuit = QuantumCircuit(family.qubits)
            for gate in gates:
                getattr(circuit, gate.name)(
                    *([radians(gate.angle)] if gate.angle else []), *gate.qubits
                )
            circuit = transpile(circuit, basis_gates=list(family.gates), optimization_level=1)
            qasm2.dumps(circuit)
            Statevector(circuit)

    plain(drawn[:5])
    baseline, _ = timed(lambda: plain(drawn))
    seconds, _ = timed(lambda: pool.draw_pool(family, GOAL, CIRCUITS, seed=0))
    yield row(
        "data",
        "transpile and Statevector",
        baseline,
        seconds,
        work=f"{CIRCUITS} circuits, 3 qubits",
    )


def score() -> Iterator[Row]:
    """No two samples are the same, so ketsmith gains nothing by skipping repeats."""
    records = pool.draw_pool(thesis_family(3), GOAL, CIRCUITS, seed=0)
    texts, targets = records["qasm"].to_pylist(), np.roll(states_of(records), 1, axis=0)
    simulator = AerSimulator(method="statevector")

    def plain(qasm: str, target: np.ndarray) -> float:
        circuit = qasm2.loads(qasm)
        circuit.save_statevector()
        state = simulator.run(circuit, shots=1).result().get_statevector().data
        return abs(np.vdot(target, state)) ** 2

    def ours() -> list[float]:
        verdicts = judge([(text, "qasm") for text in texts], 3)
        return [verdict.fidelity(target) for verdict, target in zip(verdicts, targets, strict=True)]

    baseline, expected = timed(lambda: list(map(plain, texts, targets)))
    seconds, found = timed(ours)
    np.testing.assert_allclose(found, expected, atol=1e-10)
    yield row(
        "score",
        "qasm2.loads and one Aer run each",
        baseline,
        seconds,
        work=f"{CIRCUITS} circuits, 3 qubits",
    )


def _run_data_rules(size: int, first: int | None = None) -> tuple[dict[str, float], float]:
    """The seconds of the `first` rules, or of all, and the process's peak GB."""
    family = thesis_family(4)
    with tempfile.TemporaryDirectory() as folder:
        drawn, train, validation, one, other = (Path(folder, str(name)) for name in range(5))
        splits = [train, validation]
        rewriting = GOAL, named_states, train, validation, drawn, one, other
        rules: dict[str, Callable[[], None]] = {
            "draw_pool": lambda: pool.run(family, GOAL, size, "up-to-phase", 0, drawn),
            "cut_dataset": lambda: dataset.run(size, drawn, train, validation),
            "choose_targets": lambda: targets.run(GOAL, 500, drawn, one),
            "measure_expressibility": lambda: expressibility.run(family, 75, 0, splits, one),
            "leave_out_reserve": lambda: own_dataset.run(without_prompts_of, *rewriting),
            "relabel_with_oracle": lambda: own_dataset.run(with_oracle_circuits, *rewriting),
        }
        seconds = {name: timed(rules[name])[0] for name in list(rules)[:first]}
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def data_scale() -> Iterator[Row]:
    """Every data rule at two sizes, and then a pool and its dataset at the largest."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh_process:
        (small, _), (large, _) = fresh_process.map(_run_data_rules, (20_000, 200_000))
        for name, seconds in large.items():
            baseline, work = "ten times 20k circuits", "200k circuits, 4 qubits"
            yield row(f"data-scale {name}", baseline, 10 * small[name], seconds, work=work)
        (small, _), (large, peak) = fresh_process.map(_run_data_rules, (100_000, 1_000_000), (2, 2))
    yield row(
        "data-scale",
        "ten times 100k circuits",
        10 * sum(small.values()),
        sum(large.values()),
        work="1M circuits, 4 qubits",
        peak_gb=peak,
    )
