"""States on which Qiskit's decompositions lose their precision, or give up."""

import numpy as np
import pytest
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Statevector, random_unitary

import ketsmith
from ketsmith.synthesis import isometries
from ketsmith.synthesis.methods import qiskits
from ketsmith.synthesis.methods.multiplexors import by_multiplexors
from ketsmith.synthesis.operations import cnots
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.problem import EXACT, Problem
from ketsmith.synthesis.shortlist import shortest_exact
from ketsmith.synthesis.solver import candidates
from ketsmith.synthesis.transpiling import to_circuit


def noise(size, rng):
    return rng.standard_normal(2 * size).view(complex)


def smooth(size, rng):
    x = np.linspace(-1, 1, size) * rng.uniform(0.5, 30) + rng.choice([0, 0.3])
    shapes = [np.exp(-(x**2) / 4), 1 / (1 + x**2), np.sinc(x), np.tanh(x), x + 31, np.exp(-abs(x))]
    return shapes[rng.integers(len(shapes))] * np.exp(1j * rng.choice([0, 0, 0.5]) * x**2)


def nearly_degenerate(size, rng):
    """Its Schmidt coefficients, or else its amplitudes, are all but equal."""
    gap, rows = 10 ** -rng.uniform(3, 15), 2 ** (size.bit_length() // 2)
    if rng.random() < 0.5:
        return rng.choice([1, 1, 1, -1], size) + gap * noise(size, rng)
    basis = random_unitary(rows, rng).data if rng.random() < 0.5 else np.eye(rows)
    return basis[:, : size // rows].ravel() + gap * noise(size, rng)


def nearly_sparse(size, rng):
    state = noise(size, rng) * 10 ** -rng.uniform(4, rng.choice([9, 17, 320]), size)
    state[rng.integers(size, size=rng.integers(1, 6))] = 1
    return state


FAMILIES = [smooth, nearly_degenerate, nearly_sparse]


def drawn(family, qubits, rng):
    state = family(2**qubits, rng) + 0j
    return state / np.linalg.norm(state)


def infidelity(circuit, state):
    return 1 - abs(np.vdot(Statevector(circuit).data, state)) ** 2 / np.vdot(state, state).real


@pytest.mark.parametrize("qubits", [10, 11])
def test_a_gaussian_is_exact_and_short(qubits):
    state = np.exp(-(np.linspace(-3, 3, 2**qubits) ** 2) / 4)
    circuit = ketsmith.prepare(state)
    assert infidelity(circuit, state) <= 1e-10
    assert circuit.count_ops()["cx"] <= 20 * qubits


@pytest.mark.parametrize("family", FAMILIES)
def test_every_state_is_prepared(family):
    rng = np.random.default_rng(0)
    for qubits in (2, 3, 5, 6, 8):
        state = drawn(family, qubits, rng)
        assert infidelity(ketsmith.prepare(state, timeout=1e-9), state) <= 1e-10


@pytest.mark.parametrize("family", FAMILIES)
def test_multiplexors_keep_their_precision(family):
    rng = np.random.default_rng(1)
    for qubits in (1, 2, 3, 4, 5, 6, 9):
        operations = by_multiplexors(state := drawn(family, qubits, rng))
        assert cnots(operations) == 2**qubits - qubits - 1
        assert abs(infidelity(to_circuit(operations, qubits), state)) < 1e-12


@pytest.mark.parametrize("failure", [QiskitError, type("PanicException", (BaseException,), {})])
def test_a_state_is_prepared_even_if_all_of_qiskits_decompositions_fail(monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    for module in (isometries, qiskits):
        monkeypatch.setattr(module, "unrolled", fail)
    state = noise(512, np.random.default_rng(0))
    result = synthesise(state / np.linalg.norm(state), coupling="line")
    assert "multiplexors" in result.method
    assert infidelity(result.circuit, state) <= 1e-10


@pytest.mark.parametrize("weight", [1e-12, 1e-11, 1e-10])
def test_a_part_that_is_all_but_a_stabiliser_state_is_as_exact_as_it_must_be(weight):
    state = np.array([1, 0, 0, 1]) / 2**0.5 + weight**0.5 * np.eye(4)[1]
    problem = Problem(state / np.linalg.norm(state) + 0j, solve=candidates)
    assert shortest_exact(problem).error <= EXACT / 4
