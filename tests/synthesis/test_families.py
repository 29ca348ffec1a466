"""Dicke states and uniform superpositions: their circuits, their recognition and their check."""

from itertools import pairwise
from math import ceil, log2

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import UniformSuperpositionGate
from qiskit.quantum_info import Statevector
from qiskit.transpiler import CouplingMap

from ketsmith.quantum.vectors import haar_states, normalised
from ketsmith.states.kinds import Dicke, SparseState, Uniform, as_dense, as_sparse
from ketsmith.synthesis.methods import dicke, uniform
from ketsmith.synthesis.methods.registry import METHODS
from ketsmith.synthesis.operations import cnot_depth, cnots, infidelity
from ketsmith.synthesis.problem import Problem
from ketsmith.synthesis.transpiling import to_circuit
from ketsmith.synthesis.verification.families import overlap


def built(state, **options):
    problem = Problem(state, **options)
    methods = [method for method in METHODS if method.takes in (Dicke, Uniform)]
    candidates = [candidate for method in methods for candidate in method.candidates(problem)]
    return [candidate.operations for candidate in candidates if candidate.error == 0]


def nearby_family(state):
    return dicke.nearby(state) or uniform.nearby(state)


def line(qubits):
    return tuple(pairwise(range(qubits)))


def edges_of(coupling):
    return tuple(sorted({tuple(sorted(edge)) for edge in coupling.get_edges()}))


def keeps_to(edges, operations):
    return {tuple(sorted(qubits)) for qubits, matrix in operations if matrix is None} <= set(edges)


def is_exact(operations, state):
    return abs(abs(overlap(to_circuit(operations, state.qubits), state)) - 1) < 1e-11


@pytest.mark.parametrize("aim", ["cnots", "depth"])
def test_every_small_dicke_circuit_is_exact(aim):
    for state in (Dicke(n, k) for n in range(1, 11) for k in range(n + 1)):
        for operations in built(state, aim=aim):
            assert infidelity(operations, as_dense(state)) < 1e-24


def test_dicke_states_take_fewer_cnots_than_aktars_formula():
    for n in (4, 5, 6, 7, 8, 11, 17, 23):
        for k in range(2, n // 2 + 1):
            assert min(map(cnots, built(Dicke(n, k)))) < 5 * k * (n - k) - 3 * (n + k) + 5


@pytest.mark.parametrize(("n", "k", "most"), [(6, 2, 14), (6, 3, 12), (8, 2, 25), (8, 4, 27)])
def test_small_dicke_states_keep_their_counts(n, k, most):
    circuit = to_circuit(built(Dicke(n, k))[-1], n)
    target = normalised(np.array([index.bit_count() == k for index in range(2**n)], float))
    assert circuit.count_ops()["cx"] <= most
    assert abs(np.vdot(target, Statevector(circuit).data)) == pytest.approx(1, abs=1e-13)


@pytest.mark.parametrize("aim", ["cnots", "depth"])
@pytest.mark.parametrize("state", [Dicke(19, 9), Dicke(26, 21), Dicke(70, 2)])
def test_large_dicke_circuits_are_exact(state, aim):
    assert is_exact(built(state, aim=aim)[-1], state)


def test_few_ones_on_many_qubits_are_shallow():
    assert min(map(cnot_depth, built(Dicke(200, 2), aim="depth"))) <= 8 * log2(200)


def test_a_dicke_circuit_suits_a_line_in_any_order_and_comes_first():
    edges = tuple(sorted(tuple(sorted(pair)) for pair in pairwise([3, 0, 6, 2, 7, 1, 5, 4])))
    (operations,) = built(Dicke(8, 3), edges=edges, deadline=0)
    assert keeps_to(edges, operations)
    assert infidelity(operations, as_dense(Dicke(8, 3))) < 1e-24


@pytest.mark.parametrize(
    "coupling",
    [CouplingMap.from_line(30), CouplingMap.from_heavy_hex(5), CouplingMap.from_grid(5, 6)],
)
def test_w_takes_2n_minus_3_cnots_on_any_coupling(coupling):
    state, edges = Dicke(coupling.size(), 1), edges_of(coupling)
    (operations,) = built(state, edges=edges)
    assert cnots(operations) == 2 * state.qubits - 3
    assert keeps_to(edges, operations)
    assert is_exact(operations, state)


def test_w_has_logarithmic_depth():
    (operations,) = built(Dicke(300, 1), aim="depth")
    assert cnot_depth(operations) < 2 * ceil(log2(300))
    assert is_exact(operations, Dicke(300, 1))


def test_every_uniform_candidate_has_the_error_that_it_claims():
    for state in (Uniform(6, terms) for terms in range(1, 65)):
        for operations, error, _ in uniform.circuits(Problem(state, line(6))):
            assert infidelity(operations, as_dense(state)) == pytest.approx(error, abs=1e-14)


@pytest.mark.parametrize("terms", [3, 22, 100, 1023, 1025, 3**40])
def test_uniform_is_no_longer_than_qiskits_and_suits_a_line(terms):
    state = Uniform(qubits := terms.bit_length(), terms)
    theirs = QuantumCircuit(qubits).compose(UniformSuperpositionGate(terms, qubits))
    anywhere, on_a_line = built(state, edges=line(qubits))
    assert cnots(anywhere) <= transpile(theirs, basis_gates=["u", "cx"]).count_ops()["cx"]
    assert cnots(on_a_line) <= 2 * qubits - 3
    assert keeps_to(line(qubits), on_a_line)
    assert is_exact(anywhere, state)
    assert is_exact(on_a_line, state)


def test_other_states_get_nothing():
    assert built(as_dense(Dicke(4, 2))) == []


@pytest.mark.parametrize("form", [np.asarray, as_sparse])
@pytest.mark.parametrize("noise", [0, 1e-9, 0.2])
@pytest.mark.parametrize("member", [Dicke(5, 1), Dicke(6, 3), Uniform(5, 11), Uniform(3, 8)])
def test_a_member_is_recognised_through_noise_and_phase(member, noise, form):
    exact = as_dense(member)
    state = normalised(
        1j * exact + noise * haar_states(1, member.qubits, np.random.default_rng(0))[0]
    )
    error = np.linalg.norm(state - exact * np.vdot(exact, state)) ** 2
    assert nearby_family(form(state)) == (member, pytest.approx(error, rel=1e-5, abs=1e-28))


def test_a_missing_term_counts_against_a_wide_member():
    state = SparseState(1000, tuple(1 << q for q in range(1, 1000)), normalised(np.ones(999)))
    assert nearby_family(state) == (Dicke(1000, 1), pytest.approx(1e-3))


def test_other_states_are_not_recognised():
    signs = as_dense(Dicke(4, 2)) * (-1) ** np.arange(16)
    wide = SparseState(1000, (2**500 - 1, 2**1000 - 2**500), normalised(np.ones(2)))
    for state in (signs, wide, *haar_states(5, 4, np.random.default_rng(0))):
        assert nearby_family(state) is None


@pytest.mark.parametrize("seed", range(30))
def test_the_overlap_of_any_circuit_is_the_statevectors(seed):
    rng = np.random.default_rng(seed)
    qubits = int(rng.integers(2, 9))
    circuit = QuantumCircuit(qubits, global_phase=rng.normal())
    for _ in range(rng.integers(40)):
        pair = rng.choice(qubits, 2, replace=False).tolist()
        circuit.u(*rng.normal(size=3), int(rng.integers(qubits)))
        for _ in range(rng.integers(5)):  # runs on one pair include SWAPs
            circuit.cx(*rng.permutation(pair).tolist())
    members = [Dicke(qubits, ones) for ones in range(qubits + 1)]
    members += [Uniform(qubits, m) for m in (1, int(rng.integers(1, 2**qubits)), 2**qubits)]
    reached = Statevector(circuit).data
    for member in members:
        assert abs(overlap(circuit, member) - np.vdot(as_dense(member), reached)) < 1e-12
