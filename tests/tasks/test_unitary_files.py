"""A user's own unitaries, and configs for the task."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit.library import CCXGate
from qiskit.quantum_info import Operator, random_unitary
from support.project import REPOSITORY

from ketsmith.data.other_targets import own_targets
from ketsmith.errors import KetsmithError
from ketsmith.study.cells import all_cells
from ketsmith.study.load import load_study
from ketsmith.tasks.unitary.files import read_unitaries
from ketsmith.tasks.unitary.goal import GOAL, as_matrix

HEADER = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'


def saved(path, content):
    np.save(path, content) if isinstance(content, np.ndarray) else path.write_bytes(
        content.encode()
    )
    return path


def test_arrays_circuits_and_names_join_in_one_set(tmp_path):
    matrices = np.array([random_unitary(4, seed=seed).data for seed in (0, 1)])
    circuit = QuantumCircuit(3)
    circuit.cswap(2, 0, 1)
    circuit.ry(0.3, 1)
    files = [
        saved(tmp_path / "stack.npy", matrices.astype(np.complex64)),
        saved(tmp_path / "one.npy", np.eye(2, dtype=int)[::-1]),
        saved(tmp_path / "Mine.QASM", "\ufeff" + qasm2.dumps(circuit).replace("\n", "\r\n")),
        saved(tmp_path / "gates.txt", "# Mine\r\nCCX; qft(2)\r\n\r\n  FREDKIN,\r\n"),
    ]
    names, vectors = zip(*own_targets(GOAL, read_unitaries, files), strict=True)
    assert names == ("unitary 1", "unitary 2", "unitary 3", "Mine", "Toffoli", "QFT 2", "Fredkin")
    for vector, expected in zip(
        vectors, [*matrices, [[0, 1], [1, 0]], circuit, CCXGate()], strict=False
    ):
        np.testing.assert_allclose(as_matrix(vector), Operator(expected).data, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", np.array([np.eye(2), np.ones((2, 2))]), "matrix 2 is not unitary"),
        ("a.npy", np.full((2, 2), np.nan), "matrix 1 is not unitary"),
        ("a.npy", np.eye(3), "its shape is"),
        ("a.npy", np.ones(4), "its shape is"),
        ("a.npy", np.eye(64), "on 6 qubits is past the limit of 5"),
        ("a.npy", np.empty((0, 2, 2)), "holds no unitary"),
        ("a.qasm", HEADER + "qreg q[40];", "on 40 qubits is past the limit of 5"),
        ("a.qasm", HEADER + "qreg q[1]; creg c[1]; measure q -> c;", "not unitary: measure"),
        ("a.qasm", HEADER + "qreg q[1]; nonsense q[0];", "syntax"),
        ("a.qasm", "OPENQASM 3.0;\nqubit[1] q;", "OpenQASM 3"),
        ("a.qasm", "", "no qreg"),
        ("a.txt", "Toffoli\ntofoli", "line 2: no unitary is named 'tofoli'"),
        ("a.txt", "Toffoli\nccx", "line 2: Toffoli stands twice"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(KetsmithError, match=f"{name}.*{message}"):
        read_unitaries(saved(tmp_path / name, content))


def compared(*lines, **config):
    overrides = {"study": "unitary", "experiments": {"comparison": list(lines)}, **config}
    return all_cells(load_study(overrides, REPOSITORY / "config"))["comparison"]


def test_exhaustive_search_joins_on_all_the_targets(tmp_path):
    sets = {"mine": [str(saved(tmp_path / "gates.txt", "Peres, CZ, CCZ"))]}
    lines = (
        {"generator": "random", "targets": [3, 7], "target_set": "validation"},
        {"generator": "beam", "target_set": "mine"},
    )
    found = [c for c in compared(*lines, target_sets=sets) if c.generator == "exhaustive"]
    assert sorted((cell.target_set, cell.targets) for cell in found) == [
        ("mine", 2),
        ("validation", 7),
    ]
    assert (
        len(compared({"generator": "exhaustive", "search_millions": 1, "target_set": "haar"})) == 1
    )


@pytest.mark.parametrize(
    ("line", "config", "message"),
    [
        ({"generator": "product"}, {}, "'product', which cannot take the task 'unitary'"),
        ({"recipe": "fidelity"}, {}, "the fidelity recipe, which cannot take the task"),
        ({"generator": "rotations"}, {"circuits": {"genqc": {"task": "state"}}}, "task 'state'"),
        ({}, {"circuits": {"long": {"hadamard_layer": True}}}, "hadamard_layer: false'; set"),
        ({}, {"circuits": {"long": {"qubits": 6}}}, "past 5, the limit of the task 'unitary'"),
    ],
)
def test_what_cannot_take_the_task_is_refused_with_the_config(line, config, message):
    with pytest.raises(KetsmithError, match=message):
        compared(line, **config)
