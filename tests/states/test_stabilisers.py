import json
import re

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Pauli, PauliList, StabilizerState, Statevector, random_clifford

from ketsmith.errors import KetsmithError
from ketsmith.quantum import named_states
from ketsmith.states.checked import checked_state
from ketsmith.states.files import read_state_file, read_states_file
from ketsmith.states.kinds import Dicke, Stabilisers, Uniform, as_dense
from ketsmith.states.tables import state_in_text


def vector(value):
    state = checked_state(value)[0]
    assert isinstance(state, Stabilisers)
    return Statevector(as_dense(state))


@pytest.mark.parametrize("seed", range(4))
def test_stabilisers_in_every_form(tmp_path, seed):
    clifford = random_clifford(4, seed=seed)
    labels = clifford.to_labels(mode="S")
    paulis = list(map(Pauli, labels))
    (path := tmp_path / "state.json").write_text(json.dumps({"stabilizers": labels}))
    for value in (
        StabilizerState(clifford),
        repr(StabilizerState(clifford)),
        PauliList(labels),
        np.array(labels),
        [paulis[0] @ paulis[1] @ paulis[3], *paulis, "IIII", paulis[2] @ paulis[1]],
        ", ".join(labels).lower(),
        " ".join(labels).replace("I", "_"),
        state_in_text("Steane\r\nstabiliser\r\n" + ",,\r\n".join(labels).replace("+", "")),
        state_in_text("\n".join(map(" ".join, labels))),
        state_in_text(json.dumps(labels, indent=2)),
        state_in_text(pd.DataFrame({"generator": labels, "note": "checked"}).to_csv()),
        read_state_file(path),
    ):
        assert vector(value).equiv(Statevector(clifford.to_circuit()))


def test_a_column_of_signs_is_not_dropped():
    with pytest.raises(KetsmithError):
        state_in_text("stabiliser,sign\nXX,+\nZZ,-\n")


def test_i_is_an_amplitude_unless_x_y_or_z_is_near():
    np.testing.assert_allclose(checked_state("i, -i")[0], np.array([1j, -1j]) / 2**0.5)
    assert vector("iz, -zi") == Statevector.from_label("10")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("XX, ZZ, ZI", "1 (+XX) and 3 (+ZI) do not commute"),
        ("XX, ZZ, YY", "3 (+YY) is contradictory"),
        ("XX, -II, ZZ", "2 (-II) is contradictory"),
        ("ZZI, IZZ, ZIZ", "3 qubits need 3 independent ones, and there are 2"),
        (PauliList(["iXX", "ZZ"]), "imaginary"),
        (["iXX", "-iZZ"], "imaginary"),
        ("1j*XX, ZZ", "imaginary"),
        ("XXX, ZZ", "differ in length"),
        ("XX, ZQ", "2 (ZQ) must hold only"),
        ("Z,I\nI,Z", "single letters"),
        (["Z" * 1001], "the limit is 1,000"),
        ("ghz:1001", "the limit is 1,000"),
        ("grid:999999999,999999999", "the limit is 1,000"),
        ("graph:0-999999999", "the limit is 1,000"),
        ("surface:32", "the limit is 1,000"),
        ("dicke:101,50", "the limit is 2,500"),
        ("dicke:3,4", "cannot have 4 ones"),
        (Dicke(3, -1), "cannot have -1 ones"),
        ("uniform:9,3", "from 1 to 2^n"),
        ("uniform:0", "from 1 to 2^n"),
        ("graph:0-1,1-1", "to itself"),
        ("ring:2", "at least 3"),
        *((name, "write a name as") for name in ("ghz:0", "ghz:-1", "grid:3", "graph:0", "shor:9")),
    ],
)
def test_a_refusal_names_its_cause(value, message):
    with pytest.raises(KetsmithError, match=re.escape(message)):
        checked_state(value)


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("cluster:3", [(0, 1), (1, 2)]),
        ("ring:4", [(0, 1), (1, 2), (2, 3), (3, 0)]),
        ("Grid 2x3", [(0, 1), (1, 2), (3, 4), (4, 5), (0, 3), (1, 4), (2, 5)]),
        ("graph:0-1, 3-1, 1-0", [(0, 1), (1, 3)]),
    ],
)
def test_graph_states(name, edges):
    circuit = QuantumCircuit(np.max(edges) + 1)
    circuit.h(circuit.qubits)
    circuit.cz(*zip(*edges, strict=True))
    assert vector(name) == Statevector(circuit)


@pytest.mark.parametrize(
    ("name", "strings"),
    [
        ("bell", "XX ZZ"),
        ("steane", "XXXXIII XXIIXXI XIXIXIX ZZZZIII ZZIIZZI ZIZIZIZ ZZZZZZZ"),
        ("five-qubit", "XZZXI IXZZX XIXZZ ZXIXZ ZZXIX ZZZZZ"),
        (
            "surface:3",
            "IIIIXXIXX XXIXXIIII IIIIIIXXI IXXIIIIII IIIZZIZZI IZZIZZIII IIIIIZIIZ ZIIZIIIII "
            "ZZZIIIIII",
        ),
    ],
)
def test_code_states(name, strings):
    state = vector(name)
    for string in strings.split():
        assert state.expectation_value(Pauli(string)) == pytest.approx(1)


def test_shors_code_is_three_ghz_states():
    ghz = Statevector(named_states.ghz(3))
    assert vector("shor") == ghz ^ ghz ^ ghz


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("w:1000", Dicke(1000, 1)),
        ("dicke:100-50", Dicke(100, 50)),
        ("dicke(4, 0)", Dicke(4, 0)),
        ("uniform:1", Uniform(1, 1)),
        ("uniform:8", Uniform(3, 8)),
        ("uniform:9,6", Uniform(6, 9)),
        (f"uniform:{2**1000}", Uniform(1000, 2**1000)),
    ],
)
def test_families_by_name(name, expected):
    assert checked_state(state_in_text(f"My state\n\n{name}\n")) == (expected, 1)


@pytest.mark.parametrize(("name", "qubits"), [("ghz:1000", 1000), ("surface:30", 900)])
def test_large_names_are_valid_stabilisers(name, qubits):
    assert checked_state(name)[0].x.shape == (qubits, qubits)


def test_a_studys_targets_stay_small_vectors(tmp_path):
    (path := tmp_path / "targets.txt").write_text("XX ZZ\n\nw:3\ncluster:3\n00: 1, 11: 1\n")
    expected = named_states.ghz(2), named_states.dicke(3, 1), named_states.cluster(3)
    for found, state in zip(read_states_file(path), [*expected, expected[0]], strict=True):
        np.testing.assert_allclose(found, state)
    for line, message in (("ghz:50", "the limit is 14"), ("XX ZI", "do not commute")):
        path.write_text(f"{line}\n\nbell\n")
        with pytest.raises(KetsmithError, match=f"line 1: .*{message}"):
            read_states_file(path)
