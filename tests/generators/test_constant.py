"""The best constant circuit, against closed forms and Qiskit."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from support.families import thesis_family
from support.reference import qiskit_circuit, qiskit_state

from ketsmith.generators.baselines import constant
from ketsmith.parquet import state_columns, write_table
from ketsmith.quantum.vectors import fidelity, haar_states

RNG = np.random.default_rng


def answer(states, family, folder):
    write_table(folder / "train", pa.table(state_columns(states)))
    # It gets neither a target nor a random stream, so it can depend on neither.
    ((text, calls),) = constant.proposer("qasm", family, folder / "train")(None, 1, None)
    assert calls == 0
    return text


def test_between_two_states_it_lies_halfway_whatever_their_phases(tmp_path):
    states = haar_states(2, 3, RNG(0))
    halfway = (1 + abs(np.vdot(*states))) / 2
    for phases in [1, 1], [1j, -1]:
        text = answer(states * np.c_[phases], thesis_family(3), tmp_path)
        assert fidelity(qiskit_state(text), states) == pytest.approx([halfway] * 2, abs=1e-5)


def test_no_state_has_a_higher_mean_fidelity(tmp_path):
    states = haar_states(30, 2, RNG(1))
    found = fidelity(qiskit_state(answer(states, thesis_family(2), tmp_path)), states).mean()
    rivals = fidelity(haar_states(5000, 2, RNG(2))[:, None], states).mean(axis=1)
    assert rivals.max() < found < rivals.max() + 0.02


def test_it_keeps_to_a_device(tmp_path):
    device = replace(thesis_family(3), gates=["cz", "rz", "sx"], coupling=[(0, 1), (1, 2)])
    states = haar_states(1, 3, RNG(3))
    circuit = qiskit_circuit(text := answer(states, device, tmp_path))
    assert circuit.count_ops().keys() == {"cz", "rz", "sx"}
    assert {0, 2} not in [{circuit.find_bit(q).index for q in gate.qubits} for gate in circuit]
    assert fidelity(qiskit_state(text), states[0]) > 1 - 1e-9
