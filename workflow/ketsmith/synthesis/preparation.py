"""`prepare`: a short circuit for a state, verified by Qiskit's simulator."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector
from threadpoolctl import threadpool_limits

from ketsmith.errors import KetsmithError
from ketsmith.quantum.state_text import checked_state, read_state
from ketsmith.quantum.states import qubit_count
from ketsmith.synthesis.constructions import constructions
from ketsmith.synthesis.coupling import Edges, components, read_coupling
from ketsmith.synthesis.cuts import (
    across,
    all_cuts,
    crossings_needed,
    entangled_groups,
    factor,
    lower_bound,
    members,
)
from ketsmith.synthesis.operations import Operations, cnots, infidelity, to_circuit
from ketsmith.synthesis.search import Effort
from ketsmith.synthesis.solver import (
    EXACT,
    PEEL_FROM_QUBITS,
    UNENTANGLED,
    Solution,
    parts_of,
    solve,
)

PROMISED_INFIDELITY = 1e-10
SEARCH_QUBITS, SEARCH_QUBITS_GIVEN_TIME, LONG_TIMEOUT = 7, 8, 60


@dataclass(frozen=True)
class Preparation:
    circuit: QuantumCircuit
    fidelity: float
    method: str
    bound: int = 0  # no circuit of the fidelity that was asked for has fewer CNOTs

    @property
    def cx(self) -> int:
        return self.circuit.count_ops().get("cx", 0)


def verified(
    operations: Operations, target: np.ndarray, method: str, bound: int = 0
) -> Preparation:
    """The circuit with the target's global phase, and its fidelity as Qiskit simulates it."""
    circuit = to_circuit(operations, qubit_count(target))
    overlap = np.vdot(Statevector(circuit).data, target)
    circuit.global_phase = float(np.angle(overlap))
    return Preparation(circuit, min(1.0, float(abs(overlap) ** 2)), method, bound)


def _every_cut_is_entangled(state: np.ndarray, error: float) -> bool:
    """Within `error` of a product across a cut, the purity there is at least (1 − error)²."""
    qubits = qubit_count(state)
    for cut in all_cuts(qubits):
        matrix = across(state, min(members(cut), members(2**qubits - 1 ^ cut), key=len))
        if np.linalg.norm(matrix @ matrix.conj().T) ** 2 >= (1 - error) ** 2:
            return False
    return True


def proven_bound(state: np.ndarray, error: float) -> int:
    """Entangling a group takes a tree of CNOTs, and each CNOT at most doubles a Schmidt rank."""
    trees, across_a_cut = 0, 0
    for group in (group for group in entangled_groups(state, UNENTANGLED) if len(group) > 1):
        if len(group) <= SEARCH_QUBITS_GIVEN_TIME:
            needed = crossings_needed(factor(state, group), error)
            if needed.all():
                trees += len(group) - 1
            across_a_cut = max(across_a_cut, lower_bound(needed, len(group)))
        elif _every_cut_is_entangled(factor(state, group), error):
            trees += len(group) - 1
    return max(trees, across_a_cut)


def _no_worse_than_qiskit(
    solution: Solution, state: np.ndarray, edges: Edges, error: float
) -> Solution:
    qubits = qubit_count(state)
    if len(components(qubits, edges)) == 1:
        for method, operations in constructions(state, edges, error, None):
            if (
                cnots(operations) < cnots(solution.operations)
                and infidelity(operations, state) <= error
            ):
                return Solution.by(method, operations)
    return solution


def synthesise(
    state: np.ndarray,
    fidelity: float = 1.0,
    coupling: Any = None,
    seed: int = 0,
    timeout: float | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> Preparation:
    """`state` is normalised."""
    if not 0 < fidelity <= 1:
        raise KetsmithError(f"the fidelity must be above 0 and at most 1, not {fidelity}.")
    if timeout is not None and not timeout > 0:
        raise KetsmithError(f"the timeout must be a positive number of seconds, not {timeout}.")
    if seed < 0:
        raise KetsmithError(f"the seed must be 0 or more, not {seed}.")
    edges = read_coupling(coupling, qubit_count(state))
    error = min(max(1 - fidelity - EXACT, EXACT), 1 - 1e-9)
    effort = Effort(
        np.random.default_rng(seed),
        SEARCH_QUBITS_GIVEN_TIME if timeout and timeout > LONG_TIMEOUT else SEARCH_QUBITS,
        timeout and time.monotonic() + timeout,
        report,
    )
    with threadpool_limits(1):  # the matrices are small, and threads could reorder sums
        solution, bound = (
            solve(state, edges, error, effort),
            proven_bound(state, max(1 - fidelity, PROMISED_INFIDELITY)),
        )
        # An entangled whole of five qubits or more has been set against Qiskit already.
        compared = qubit_count(state) >= PEEL_FROM_QUBITS and len(parts_of(state, edges)) == 1
        if cnots(solution.operations) > bound and not compared:
            solution = _no_worse_than_qiskit(solution, state, edges, error)
    method = "+".join(sorted(solution.methods)) or "product"
    result = verified(solution.operations, state, method, bound)
    if result.fidelity < min(fidelity, 1 - PROMISED_INFIDELITY):
        raise KetsmithError(
            f"the circuit reached only a fidelity of {result.fidelity}; try another seed."
        )
    return result


def prepare(
    state: Any,
    fidelity: float = 1.0,
    coupling: Any = None,
    *,
    pad: bool = False,
    seed: int = 0,
    timeout: float | None = None,
) -> QuantumCircuit:
    """A circuit of U and CX gates that takes |0...0> to `state`, global phase included.

    Args:
        state: A list, array or `Statevector` in Qiskit's qubit order, or text such as "ghz:4".
            It is normalised.
        fidelity: The least fidelity to accept. At 1, the infidelity is at most 1e-10.
        coupling: The pairs that a CNOT may join: "line", "ring", a list or a `CouplingMap`.
        pad: Fill with zeros up to a power of two.
        seed: Of the search. The same arguments give the same circuit.
        timeout: Seconds after which to return the best circuit so far.

    Raises:
        KetsmithError: Its message names what is wrong with the input.
    """
    amplitudes = read_state(state) if isinstance(state, str) else state
    return synthesise(checked_state(amplitudes, pad)[0], fidelity, coupling, seed, timeout).circuit
