"""Stabiliser states: recognising them, making them and checking the circuit."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.random import random_clifford_circuit
from qiskit.quantum_info import Clifford, Statevector, random_clifford, random_statevector
from qiskit.synthesis import synth_clifford_greedy

from ketsmith.states.kinds import SparseState, Stabilisers, as_dense, as_sparse
from ketsmith.synthesis.bounds import proven_bound
from ketsmith.synthesis.methods.registry import METHODS
from ketsmith.synthesis.methods.stabiliser import searched
from ketsmith.synthesis.operations import cnot_depth, cnots, infidelity
from ketsmith.synthesis.problem import Problem
from ketsmith.synthesis.stabiliser_states import groups, nearby_stabilisers
from ketsmith.synthesis.transpiling import to_circuit
from ketsmith.synthesis.verification.stabiliser import _QuadraticState, overlap


def stabilisers(source):
    tableau = Clifford(source)
    return Stabilisers(tableau.stab_x, tableau.stab_z, tableau.stab_phase)


def random_state(qubits, seed=0):
    return stabilisers(random_clifford(qubits, seed=seed))


def graph_state(qubits, edges):
    joined = np.zeros((qubits, qubits), bool)
    for a, b in edges:
        joined[a, b] = joined[b, a] = True
    return Stabilisers(np.eye(qubits, dtype=bool), joined, np.zeros(qubits, bool))


def disguised(state, seed=0):
    """With a random one-qubit Clifford on each qubit, and its stabilisers multiplied together."""
    circuit, rng = QuantumCircuit(state.qubits), np.random.default_rng(seed)
    for _ in range(3 * state.qubits):  # these leave |0...0> as it is
        circuit.cx(*rng.choice(state.qubits, 2, replace=False).tolist())
    circuit.h(circuit.qubits)
    for a, b in np.argwhere(np.triu(state.z)).tolist():
        circuit.cz(a, b)
    for qubit in range(state.qubits):
        for name in rng.choice(["h", "s", "x"], 5):
            getattr(circuit, name)(qubit)
    return stabilisers(circuit)


def line(qubits):
    return tuple(pairwise(range(qubits)))


def ring(qubits):
    return tuple(sorted([*line(qubits), (0, qubits - 1)]))


def grid(rows, columns):
    across = [(q, q + 1) for q in range(rows * columns) if (q + 1) % columns]
    return tuple(sorted(across + [(q, q + columns) for q in range((rows - 1) * columns)]))


def ghz(qubits):
    return disguised(graph_state(qubits, [(0, q) for q in range(1, qubits)]), seed=qubits)


def code_state(qubits, checks):
    """The even superposition of all sums of the checks."""
    words = [0]
    for check in checks:
        words += [word ^ sum(1 << qubit for qubit in check) for word in words]
    amplitudes = np.full(len(words), len(words) ** -0.5, complex)
    return nearby_stabilisers(SparseState(qubits, tuple(words), amplitudes))[0]


def hamming(bits):
    return [[q for q in range(2**bits - 1) if q + 1 >> bit & 1] for bit in range(bits)]


def surface(size):
    corners = [(r, c) for r in range(-1, size) for c in range(size - 1) if (r + c) % 2 == 0]
    return [
        [row * size + column for row in (r, r + 1) for column in (c, c + 1) if 0 <= row < size]
        for r, c in corners
    ]


def amplitude(circuit, index):
    """⟨index|circuit|0⟩ for a circuit of Clifford gates. Bit q of the index is qubit q."""
    made = _QuadraticState(circuit)
    if made.completed(index) != index:
        return 0j
    return made.phase(index) * 0.5 ** ((made.qubits - made.pending.bit_count()) / 2)


def best(state, **options):
    """Checks every candidate, and returns the best of those that keep to the coupling."""
    problem, found = Problem(state, **options), []
    (method,) = (method for method in METHODS if method.takes is Stabilisers)
    for operations, error, names in replace(method, circuits=searched).candidates(problem):
        assert (error, names) == (0.0, {"stabiliser"})
        if state.qubits <= 8:
            assert infidelity(operations, as_dense(state)) < 1e-20
        pairs = {tuple(sorted(qubits)) for qubits, matrix in operations if matrix is None}
        if problem.edges is None or pairs <= set(problem.edges):
            found.append(operations)
    chosen = min(found, key=cnot_depth if problem.aim == "depth" else cnots)
    assert abs(overlap(to_circuit(chosen, state.qubits), state)) == pytest.approx(1)
    return chosen


@pytest.mark.parametrize("qubits", range(1, 8))
def test_noisy_amplitudes_round_to_their_stabiliser_state(qubits):
    for seed, noise in enumerate([0, 1e-9, 1e-3, 0.2] * 2):
        exact = Statevector(random_clifford_circuit(qubits, 4 * qubits, seed=seed)).data
        away = random_statevector(2**qubits, seed=seed).data
        away = away - exact * np.vdot(exact, away)
        vector = np.sqrt(1 - noise**2) * exact + noise * away / np.linalg.norm(away)
        for given in (vector * np.exp(1j * seed), as_sparse(vector)):
            found, error = nearby_stabilisers(given)
            assert abs(np.vdot(as_dense(found), exact)) == pytest.approx(1)
            assert error == pytest.approx(noise**2, rel=1e-4, abs=1e-28)


def test_other_states_are_not_recognised():
    w = np.array([0, 1, 1, 0, 1, 0, 0, 0]) / np.sqrt(3)
    cubic = np.array([1, 1, 1, 1, 1, 1, 1, -1]) / np.sqrt(8)
    for vector in (w, cubic, random_statevector(64, seed=0).data):
        assert nearby_stabilisers(vector) is None


def test_a_wide_sparse_state_is_recognised_with_a_term_missing():
    indices = tuple(word * (1 + 2**100) for word in range(1, 32))
    found, error = nearby_stabilisers(SparseState(120, indices, np.full(31, 31**-0.5)))
    assert error == pytest.approx(1 / 32)
    assert [group for group in groups(found) if len(group) > 1] == [[q, q + 100] for q in range(5)]
    assert proven_bound(found, 0) == cnots(best(found)) == 5


@pytest.mark.parametrize("seed", range(6))
def test_the_check_has_the_true_global_phase(seed):
    circuit = random_clifford_circuit(1 + seed % 5, 30, seed=seed)
    circuit.global_phase = seed
    state = stabilisers(circuit)
    if seed % 3:
        basis = ["rz", "sx", "ecr"] if seed % 3 == 1 else ["u", "cz"]
        circuit = transpile(circuit, basis_gates=basis, optimization_level=0)
    vector = Statevector(circuit).data
    assert [amplitude(circuit, index) for index in range(len(vector))] == pytest.approx(vector)
    assert overlap(circuit, state) == pytest.approx(np.vdot(as_dense(state), vector))


@pytest.mark.parametrize("fault", ["z", "s", "h", "t"])
def test_the_check_refuses_a_wrong_circuit(fault):
    circuit = QuantumCircuit(70)
    circuit.h(0)
    circuit.cx(range(69), range(1, 70))
    state = stabilisers(circuit)
    assert overlap(circuit, state) == pytest.approx(1)
    getattr(circuit, fault)(33)
    assert overlap(circuit, state) == 0


@pytest.mark.parametrize("qubits", range(1, 7))
def test_small_states_take_no_more_than_qiskit(qubits):
    for seed in range(5):
        tableau = random_clifford(qubits, seed=seed)
        state, peer = stabilisers(tableau), synth_clifford_greedy(tableau).count_ops()
        count = cnots(best(state, effort=0.2))
        assert proven_bound(state, 0) <= count <= peer.get("cx", 0) + 3 * peer.get("swap", 0)
        assert qubits > 4 or count == proven_bound(state, 0)


@pytest.mark.parametrize(
    ("state", "most"),
    [
        (ghz(50), 49),
        (disguised(graph_state(60, [(q // 3, q + 1) for q in range(59)])), 59),
        (graph_state(9, combinations(range(9), 2)), 8),
        (graph_state(8, ring(8)), 8),
        (graph_state(12, grid(3, 4)), 15),
        (graph_state(81, grid(9, 9)), 130),
        (code_state(7, hamming(3)), 8),
        (code_state(15, hamming(4)), 22),
        (code_state(9, surface(3)), 8),
        (code_state(25, surface(5)), 28),
        (random_state(70), 70**2 // 6),
    ],
)
def test_counts_of_known_states(state, most):
    assert cnots(best(state, effort=0.05)) <= most


@pytest.mark.parametrize(
    ("state", "edges", "most"),
    [
        (ghz(20), grid(4, 5), 19),
        (disguised(graph_state(30, line(30))), line(30), 29),
        (graph_state(24, grid(4, 6)), grid(4, 6), len(grid(4, 6))),
        (graph_state(3, [(0, 2)]), line(3), 3),
        (graph_state(6, [(0, 2), (3, 4)]), ((0, 1), (1, 2), (3, 4)), 4),
        (random_state(6), line(6), 10),
        (random_state(18), grid(3, 6), 18**2 // 3),
    ],
)
def test_circuits_are_built_for_the_coupling(state, edges, most):
    assert cnots(best(state, edges=edges, effort=0.05)) <= most


def test_a_coupling_that_parts_entangled_qubits_gets_the_free_circuit():
    (candidate,) = searched(Problem(graph_state(4, [(0, 3)]), edges=((0, 1), (2, 3))))
    assert cnots(candidate.operations) == 1


@pytest.mark.parametrize(
    ("state", "edges", "layers"),
    [
        (ghz(33), None, 6),
        (ghz(12), line(12), 6),
        (ghz(16), grid(4, 4), 5),
        (graph_state(40, line(40)), None, 2),
        (graph_state(81, grid(9, 9)), grid(9, 9), 4),
        (code_state(7, hamming(3)), None, 3),
    ],
)
def test_depth_as_the_aim(state, edges, layers):
    assert cnot_depth(best(state, edges=edges, aim="depth", effort=0.05)) <= layers


def test_a_seed_fixes_the_circuit_and_a_deadline_leaves_one():
    state = random_state(9)
    first, again = (to_circuit(best(state, effort=0.02), 9) for _ in range(2))
    assert first == again
    assert cnots(best(state, deadline=0.0)) >= first.count_ops()["cx"]
