import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import AnnotatedOperation, InverseModifier
from qiskit.circuit.library import MCXGate, StatePreparation, grover_operator
from qiskit.quantum_info import Operator, Statevector, random_statevector
from qiskit.transpiler import CouplingMap
from qiskit.transpiler.passes import HLSConfig

from ketsmith.errors import KetsmithError
from ketsmith.synthesis import plugin


def haar(qubits, seed=0):
    return random_statevector(2**qubits, seed=seed).data


def compiled(circuit, level=1, options=None, **settings):
    return transpile(
        circuit,
        basis_gates=["u", "cx", "reset", "if_else", "for_loop"],
        hls_config=HLSConfig(state_preparation=[("ketsmith", options or {})]),
        optimization_level=level,
        seed_transpiler=0,
        **settings,
    )


def final_state(circuit):
    """From |0...0>, with the qubits back where they were before transpiling."""
    state = Statevector(circuit).data.reshape((2,) * circuit.num_qubits).T
    return (
        state.transpose(circuit.layout.final_index_layout()) if circuit.layout else state
    ).T.ravel()


@pytest.mark.parametrize(
    ("gate", "most"),
    [(StatePreparation(haar(4)), 6), (StatePreparation("+01r"), 0), (StatePreparation(5, 4), 0)],
)
def test_the_plugin_serves_transpile(gate, most):
    circuit = QuantumCircuit(4)
    circuit.append(gate, [2, 0, 3, 1])
    config = HLSConfig(state_preparation=["ketsmith"])
    result = transpile(circuit, basis_gates=["u", "cx"], hls_config=config, optimization_level=1)
    assert result.count_ops().get("cx", 0) <= most
    np.testing.assert_allclose(Operator(result).data[:, 0], Statevector(circuit).data, atol=1e-6)


@pytest.mark.parametrize(
    "methods",
    [{}, {"state_preparation": ["ketsmith"]}, {"state_preparation": [("ketsmith", {"seed": 3})]}],
)
def test_amplitude_amplification_survives_the_plugin(methods):
    loader, oracle = QuantumCircuit(3), QuantumCircuit(3)
    loader.prepare_state(haar(3))
    oracle.ccz(0, 1, 2)
    circuit = loader.compose(grover_operator(oracle, state_preparation=loader))
    result = transpile(
        circuit, basis_gates=["u", "cx"], hls_config=HLSConfig(**methods), optimization_level=1
    )
    assert Statevector(result).equiv(Statevector(circuit))


@pytest.mark.parametrize("controlled_first", [True, False])
def test_a_controlled_gate_and_a_plain_one_undo_each_other(controlled_first):
    gate, circuit = StatePreparation(haar(3)), QuantumCircuit(4)
    circuit.x([0, 1])
    if controlled_first:
        circuit.append(gate.control(1), range(4))
        circuit.append(gate.inverse(), range(1, 4))
    else:
        circuit.append(gate, range(1, 4))
        circuit.append(gate.inverse().control(1), range(4))
    assert Statevector(compiled(circuit)).equiv(Statevector.from_label("0011"))


def wrapped(gate, rng):
    """The gate inside one more wrapping, which may add a qubit."""
    kind = rng.integers(7)
    if kind == 0:
        return AnnotatedOperation(gate, InverseModifier())
    if kind == 1:
        return gate.inverse()
    if kind == 2:
        return gate.power(int(rng.choice([-1, 2])), annotated=True)
    if kind < 5:
        return gate.control(1, ctrl_state=int(rng.integers(2)), annotated=bool(kind == 3))
    inner = QuantumCircuit(gate.num_qubits)
    if kind == 5:
        inner.h(0)
    inner.append(gate, rng.permutation(gate.num_qubits).tolist())
    return inner.to_gate()


def random_wrappings(seed, qubits=6):
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(qubits)
    for qubit in rng.choice(qubits, rng.integers(4), replace=False):
        circuit.ry(1, qubit)
    preparation = StatePreparation(haar(2, seed))
    for _ in range(3):
        gate = preparation
        for _ in range(rng.integers(3)):
            gate = wrapped(gate, rng)
        if rng.random() < 0.2:
            gate = MCXGate(3)  # which borrows the qubits that it takes for zero
        circuit.append(gate, rng.permutation(qubits)[: gate.num_qubits].tolist())
    return circuit


def test_no_wrapping_changes_what_a_circuit_does():
    replaced = 0
    for seed in range(40):
        circuit = random_wrappings(seed)
        line = {"coupling_map": CouplingMap.from_line(6)} if seed % 5 == 0 else {}
        calls = plugin._prepared.cache_info().misses
        result = compiled(circuit, seed % 4, **line)
        replaced += plugin._prepared.cache_info().misses > calls
        assert Statevector(final_state(result)).equiv(Statevector(circuit), atol=1e-6), seed
    assert replaced >= 5


def test_a_circuit_that_may_start_anywhere_keeps_its_unitary():
    circuit = QuantumCircuit(3)
    circuit.prepare_state(haar(3))
    assert Operator(compiled(circuit, qubits_initially_zero=False)).equiv(Operator(circuit))


def test_a_reset_makes_the_qubits_zero_again():
    circuit = QuantumCircuit(3)
    circuit.h(range(3))
    circuit.initialize(haar(3))
    result = compiled(circuit, qubits_initially_zero=False)
    assert result.count_ops()["cx"] == 3  # Qiskit takes 4
    assert Statevector(result).equiv(haar(3))


def test_a_loop_and_the_branch_beside_a_reset_keep_their_unitary():
    body = QuantumCircuit(3, 1)
    body.prepare_state(haar(3))
    resets, loop = body.copy_empty_like(), body.copy_empty_like()
    resets.reset(range(3))
    branch = loop.copy()
    loop.for_loop(range(2), None, body, range(3), [0])
    branch.if_else((branch.clbits[0], 1), resets, body, range(3), [0])
    for circuit in (loop, branch):
        assert Operator(compiled(circuit)[-1].operation.blocks[-1]).equiv(Operator(body))


@pytest.mark.slow
def test_a_state_that_qiskit_gives_up_on_is_transpiled():
    state = np.exp(-(np.linspace(-3, 3, 256) ** 2) / 4)
    circuit = QuantumCircuit(8)
    circuit.prepare_state(state, normalize=True)
    assert Statevector(compiled(circuit)).equiv(state / np.linalg.norm(state), atol=1e-5)


def test_the_options_are_used_and_a_misspelt_one_is_named():
    circuit = QuantumCircuit(3)
    circuit.prepare_state(haar(3))
    assert "cx" not in compiled(circuit, options={"fidelity": 0.3, "seed": 1}).count_ops()
    for known_zero in (True, False):
        with pytest.raises(KetsmithError, match="no option 'fidelty'; it takes fidelity"):
            compiled(circuit, options={"fidelty": 0.9}, qubits_initially_zero=known_zero)


def test_the_plugin_can_be_called_directly():
    gate = StatePreparation(haar(2))
    assert Statevector(plugin.StatePreparationPlugin().run(gate, seed=1)).equiv(haar(2))
    assert plugin.StatePreparationPlugin().run(gate.inverse()) is None
