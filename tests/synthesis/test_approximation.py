"""Circuits for less than full fidelity, and structure that rounding must not hide."""

from itertools import islice

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import SparsePauliOp, Statevector, random_statevector, random_unitary
from scipy.sparse.linalg import eigsh
from sklearn.datasets import load_sample_image

import ketsmith
from ketsmith.errors import KetsmithError
from ketsmith.synthesis.methods import growth, walsh
from ketsmith.synthesis.methods.growth.contraction import Contraction, bonds_of, staircase
from ketsmith.synthesis.methods.growth.draft import Draft
from ketsmith.synthesis.methods.growth.edits import best_insertions, inserted
from ketsmith.synthesis.operations import infidelity
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.problem import Problem
from ketsmith.synthesis.transpiling import to_circuit
from ketsmith.synthesis.verification import dense


def heisenberg(qubits):
    terms = [(pauli * 2, [q, q + 1], 1) for q in range(qubits - 1) for pauli in "XYZ"]
    matrix = SparsePauliOp.from_sparse_list(terms, qubits).to_matrix(sparse=True).real
    start = np.random.default_rng(0).normal(size=2**qubits)
    return eigsh(matrix, 1, which="SA", v0=start)[1][:, 0] + 0j


def bell_curve(qubits):
    curve = np.exp(-(np.linspace(-3, 3, 2**qubits) ** 2) / 4)
    return curve / np.linalg.norm(curve) + 0j


def simulated(result, state):
    return abs(np.vdot(Statevector(result.circuit).data, state)) ** 2


def random_draft(qubits, count, real, rng):
    pairs = [
        tuple(sorted(rng.choice(qubits, 2, replace=False).tolist())[::-1]) for _ in range(count)
    ]
    pairs = [*pairs, pairs[-1]]
    slots = qubits + 2 * len(pairs)
    bases = [
        np.linalg.qr(rng.normal(size=(2, 2)))[0] if real else random_unitary(2, rng).data
        for _ in range(slots)
    ]
    draft = Draft.product(np.array(bases[:qubits])).extended(pairs, np.array(bases))
    return draft.rearranged(staircase(draft.pairs, qubits))


@pytest.mark.parametrize("real", [True, False])
def test_the_contraction_agrees_with_qiskit_and_an_insertion_changes_nothing(real):
    rng = np.random.default_rng(0)
    for qubits, count in [(2, 1), (5, 3), (7, 12), (9, 6)]:
        target = random_statevector(2**qubits, rng).data
        target = target.real / np.linalg.norm(target.real) if real else target
        draft, bonds = random_draft(qubits, count, real, rng), bonds_of(target, 0, 64)
        made = Statevector(to_circuit(draft.slots.with_czs(), qubits)).data
        for margin in (0, 2):
            found = Contraction(draft, bonds, margin).run(draft.gates)
            assert abs(found.overlap) == pytest.approx(abs(np.vdot(target, made)))
            np.testing.assert_allclose((found.of_slots * draft.gates).sum((1, 2)), found.overlap)
        pairs = {(high, low) for high in range(qubits) for low in range(high)}
        for insertion in best_insertions(draft, bonds, pairs, False)[0][::7]:
            assert infidelity(inserted(draft, [insertion]).slots.with_czs(), made) < 1e-20


@pytest.mark.slow
def test_a_ground_state_takes_fewer_cnots_than_brickwork(monkeypatch):
    """Layers of fitted two-qubit gates take 38 here."""
    monkeypatch.setattr(growth, "PRUNING_RUNS", growth.PRUNING_RUNS[:1])
    result = synthesise(state := heisenberg(8), 0.99, "line")
    assert simulated(result, state) >= 0.99
    assert result.cx <= 34


@pytest.mark.slow
def test_a_distribution_on_many_qubits_needs_cnots_on_few():
    result = synthesise(state := bell_curve(17), 0.999)
    assert simulated(result, state) >= 0.999
    # The rounding of another BLAS kernel can cost one run a ninth.
    assert result.cx <= 9
    assert result.cx <= 8 or any(synthesise(state, 0.999, seed=seed).cx <= 8 for seed in (1, 2))


def mixed_state(kind):
    rng = np.random.default_rng(1)
    if kind == "two parts":
        return np.kron(random_statevector(8, rng).data, random_statevector(8, rng).data)
    return random_statevector(8, rng).data if kind == "small" else bell_curve(9)


@pytest.mark.parametrize("kind", ["small", "two parts", "smooth"])
def test_less_fidelity_never_costs_more_and_more_misses_nothing_that_qualifies(kind):
    state = mixed_state(kind)
    results = [synthesise(state, fidelity) for fidelity in (0.5, 0.9, 0.98, 0.999)]
    counts = [result.cx for result in results]
    assert counts == sorted(counts) and counts[0] < counts[-1]
    for result in results:
        assert synthesise(state, simulated(result, state) - 1e-9).cx == result.cx


@pytest.mark.parametrize("decimals", [7, 9])
def test_rounding_does_not_hide_a_short_circuit(decimals):
    rng, circuit = np.random.default_rng(2), QuantumCircuit(9)
    for qubit in range(9):
        circuit.unitary(random_unitary(2, rng), [qubit])
    circuit.cx([0, 1, 2, 2, 4, 7], [1, 2, 3, 4, 5, 8])
    rounded = Statevector(circuit).data.round(decimals)
    assert ketsmith.prepare(rounded).count_ops()["cx"] == 6


def test_a_long_vector_without_structure_is_refused_with_the_reason():
    noise = np.random.default_rng(0).normal(size=2**15)
    with pytest.raises(KetsmithError, match="Above 14 qubits a vector needs structure"):
        ketsmith.prepare(noise, 0.9, timeout=0.2)


def test_the_strongest_rotations_of_a_photograph_have_the_error_that_they_claim():
    photo = load_sample_image("china.jpg").mean(2)[:256:8, :256:8].ravel() - 40
    state = 1j * photo / np.linalg.norm(photo)
    found = list(islice(walsh.circuits(Problem(state)), 0, None, 6))
    for operations, error, _ in found:
        made = Statevector(to_circuit(operations, 10)).data
        assert 1 - abs(np.vdot(made, state)) ** 2 == pytest.approx(error)
    assert found[-1].error < found[0].error / 5


def test_a_check_in_stages_is_qiskits_phase_included(monkeypatch):
    monkeypatch.setattr(dense, "AER_FROM", 40)
    for seed in range(4):
        circuit = transpile(random_circuit(5, 3, seed=seed), basis_gates=["rz", "sx", "ecr"])
        circuit = QuantumCircuit(7).compose(circuit, [5, 0, 3, 6, 1])
        circuit.ry(1, 2)
        state = random_statevector(128, seed).data
        expected = np.vdot(state, Statevector(circuit).data)
        assert dense.overlap(circuit, state) == pytest.approx(expected)
