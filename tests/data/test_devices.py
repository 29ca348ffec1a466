"""Data, generators and the scorer on a device's gates and coupling."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator
from support.families import FURRUTTER, thesis_family
from support.reference import qiskit_circuit

from ketsmith.data.pool import draw_pool
from ketsmith.data.target_file import Target
from ketsmith.evaluation.judge import judge
from ketsmith.evaluation.score_run import score_batch
from ketsmith.evaluation.settings import Rules
from ketsmith.generators.baselines import exhaustive, prefix, product, random_circuits
from ketsmith.generators.stepwise.policy import Policy
from ketsmith.llm.parts import Parts
from ketsmith.llm.settings import Wording
from ketsmith.quantum.native import in_gate_set
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import haar_states
from ketsmith.recipes.oracle.circuits import oracle_circuit
from ketsmith.tasks.state import GOAL

LINE = [(0, 1), (1, 2)]
DEVICE = replace(thesis_family(3, 4), gates=["cz", "rz", "sx"], hadamard_layer=False, coupling=LINE)
RNG = np.random.default_rng
EXTRA = [
    g.name
    for g in qasm2.LEGACY_CUSTOM_INSTRUCTIONS
    if g.builtin and g.name in get_standard_gate_name_mapping()
]


def keeps_to_the_device(text):
    circuit = qasm2.loads(text)
    wires = {tuple(sorted(circuit.find_bit(q).index for q in step.qubits)) for step in circuit.data}
    return set(circuit.count_ops()) <= set(DEVICE.gates) and wires <= {(0,), (1,), (2,), *LINE}


def test_the_data_and_the_generators_keep_to_it():
    pool, (state,) = draw_pool(DEVICE, GOAL, 200, seed=0), haar_states(1, 3, RNG(0))
    target, short = Target(0, state, state, state, None), replace(DEVICE, lengths=[3])
    texts = [*pool["qasm"].to_pylist(), *pool["drawn_qasm"].to_pylist()]
    for baseline, family in (
        (prefix, DEVICE),
        (random_circuits, DEVICE),
        (product, DEVICE),
        (exhaustive, short),
    ):
        texts += [text for text, _ in baseline.proposer("qasm", family)(target, 20, RNG(0))]
    texts += [render(c, 3, "qasm") for c in Policy(DEVICE, 8).propose(state, 20, RNG(0), 1)]
    assert all(map(keeps_to_the_device, texts))
    assert any("cz q[2],q[1]" in text for text in texts)


@pytest.mark.parametrize("turn", ["ry", "rx", "sx"])
@pytest.mark.parametrize("pair", ["cx", "cz"])
def test_the_oracles_circuits_are_rewritten_exactly_and_all_in_one_shape(turn, pair):
    shapes = set()
    for state in [*haar_states(5, 3, RNG(0)), np.eye(8)[0], np.ones(8) / 8**0.5]:
        circuit = oracle_circuit(state)
        native = in_gate_set(circuit, ["rz", turn, pair])
        assert {gate.name for gate in native} == {"rz", turn, pair}
        assert Operator(qiskit_circuit(render(native, 3, "qasm"))).equiv(
            qiskit_circuit(render(circuit, 3, "qasm"))
        )
        shapes.add(tuple(gate[:2] for gate in native))
    assert len(shapes) == 1


def test_a_score_names_the_rules_that_its_circuit_broke():
    bodies = {
        "sx q[0]; cz q[1],q[0]; cz q[1],q[2];": ("", 2),
        "cz q[0],q[2];": ("coupling", 1),
        "h q[0]; cz q[0],q[1]; sx q[2]; sx q[2];": ("gates, length", 1),
        "nonsense": (None, None),
    }
    texts = [f'include "qelib1.inc"; qreg q[3]; {body}' for body in bodies]
    samples = pa.table(
        {"target_id": [0] * 4, "text": texts, "language": ["qasm"] * 4, "cut_off": [False] * 4}
    )
    state = np.eye(8)[0] + 0j
    rows = score_batch(
        samples, [Target(0, state, state, state, None)], GOAL, Rules(DEVICE.gates, 3, coupling=LINE)
    ).to_pylist()
    assert [(row["broken_rules"], row["two_qubit_depth"]) for row in rows] == list(bodies.values())
    assert [row["within_rules"] for row in rows] == [True, False, False, None]


@pytest.mark.parametrize("name", sorted(set(EXTRA) - {"delay"}))
def test_a_scored_circuit_loads_with_plain_qiskit(name):
    gate = get_standard_gate_name_mapping()[name]
    circuit = QuantumCircuit(gate.num_qubits)
    circuit.append(gate.base_class(*RNG(0).uniform(-3, 3, len(gate.params))), circuit.qubits)
    (verdict,) = judge([(qasm2.dumps(circuit), "qasm")], circuit.num_qubits)
    assert Operator(qasm2.loads(verdict.qasm)).equiv(circuit)


def test_a_dataset_defines_its_swaps_but_no_model_learns_that_and_no_score_counts_it():
    text = next(
        text
        for text in draw_pool(FURRUTTER, GOAL, 110, seed=0)["qasm"].to_pylist()
        if "swap" in text
    )
    assert Operator(qasm2.loads(text)).equiv(qiskit_circuit(text))
    assert "gate" not in Parts(GOAL).answer(Wording(prompt="terse"), text)
    assert "swap" in judge([(text, "qasm")], 3)[0].gate_counts
