import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector, random_statevector

from ketsmith.errors import KetsmithError
from ketsmith.synthesis.ansatz import fit_layouts, random_gates
from ketsmith.synthesis.methods.multiplexors import by_multiplexors
from ketsmith.synthesis.operations import HADAMARD, Operation, controlled_z, without_idle_cnots
from ketsmith.synthesis.readable.basis import ENTANGLERS, in_basis, read_basis
from ketsmith.synthesis.readable.naming import named_circuit
from ketsmith.synthesis.readable.plain_angles import with_plain_angles
from ketsmith.synthesis.transpiling import from_circuit

CLIFFORD = ["h", "s", "sdg", "x", "y", "z", "cx"]
REAL = ["h", "x", "z", "ry", "cx"]


def built(qubits, text):
    """From steps such as 'h 0; ry 0.3 1; cx 0 1'."""
    circuit = QuantumCircuit(qubits)
    for name, *words in map(str.split, filter(None, text.split(";"))):
        getattr(circuit, name)(*(float(word) if "." in word else int(word) for word in words))
    return circuit


def random_circuit(names, qubits, size, rng):
    circuit = QuantumCircuit(qubits)
    for name in rng.choice([*names, "cx", "cx"], size):
        angles = rng.uniform(-7, 7, {"rx": 1, "ry": 1, "rz": 1, "u": 3}.get(name, 0))
        getattr(circuit, name)(*angles, *rng.permutation(qubits)[: 1 + (name == "cx")].tolist())
    return circuit


def named(circuit):
    return named_circuit(
        without_idle_cnots(from_circuit(circuit), circuit.num_qubits), circuit.num_qubits
    )


def error(circuit, target):
    state, target = Statevector(circuit).data, Statevector(target).data
    return np.linalg.norm(state - target * np.vdot(target, state)) ** 2


def arbitrary_angles(circuit):
    eighths = np.array([angle for step in circuit.data for angle in step.params]) * 4 / np.pi
    return int(np.sum(np.abs(eighths - np.rint(eighths)) > 1e-12))


def searched(target, layout, goal=1e-20):
    """As the search leaves a circuit: every gate has arbitrary angles."""
    layouts, qubits = np.array([layout] * 8), len(target).bit_length() - 1
    gates = random_gates(layouts, qubits, np.random.default_rng(0))
    return fit_layouts(target.astype(complex), layouts, gates, goal)[0].slots.with_czs()


def plain(target, layout):
    operations = with_plain_angles(searched(target, layout), target, bool)
    assert [sorted(step.qubits) for step in operations if step.matrix is None] == layout
    circuit = named_circuit(operations, len(target).bit_length() - 1)
    assert error(circuit, target) < 1e-13
    return circuit


@pytest.mark.parametrize("names", [CLIFFORD, REAL, ["h", "x"], ["h", "t", "rz", "rx", "u", "y"]])
def test_naming_keeps_the_state_and_the_kind_of_circuit(names):
    rng = np.random.default_rng(1)
    for _ in range(25):
        circuit = random_circuit(names, 3, 30, rng)
        result = named(circuit)
        assert error(result, circuit) < 1e-24
        assert result.count_ops().get("cx", 0) <= circuit.count_ops()["cx"]
        assert arbitrary_angles(result) <= 3 * arbitrary_angles(circuit)
        if "u" not in names:
            assert set(result.count_ops()) <= {*names, "z", "cx"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", ""),
        ("t 0; rz 0.3 1; cx 0 1; x 1; x 1", ""),
        ("h 0; h 1; cx 0 1", "h 0; h 1"),
        ("ry 1.5707963270 0; cx 0 1", "h 0; cx 0 1"),
        ("h 0; t 0; cx 0 1; tdg 0", "h 0; cx 0 1"),
        ("h 0; rx 0.4 1; cx 0 1; rx -0.4 1", "h 0; cx 0 1"),
        ("h 0; cx 0 1; t 0; cx 0 1; x 0; cx 0 1; t 0", "h 0; cx 0 1; cx 0 1; x 0; cx 0 1"),
        ("h 0; cx 0 1; t 1; t 1; t 1; t 1", "h 0; cx 0 1; z 1"),
        ("ry 0.5 0; cx 0 1; ry -0.25 1", "ry 0.5 0; cx 0 1; ry -0.25 1"),
    ],
)
def test_gates_that_do_nothing_are_dropped(given, expected):
    result = named(built(2, given))
    assert error(result, built(2, given)) < 1e-18
    assert result.count_ops() == built(2, expected).count_ops()


def test_angles_snap_to_multiples_of_pi_and_small_ones_survive():
    assert named(built(1, f"ry {np.pi / 3 + 1e-10} 0")).data[0].params == [np.pi / 3]
    assert named(built(1, "ry 0.00000001 0")).data[0].params == [pytest.approx(1e-8, rel=1e-9)]


def test_many_small_roundings_do_not_add_up():
    """Each of these angles alone is near enough to 0."""
    nudge = Operation((0,), np.diag([1, np.exp(9e-10j)]))
    operations = [Operation((0,), HADAMARD)] + [nudge, Operation((0, 1))] * 4000
    target = np.array([1, np.exp(4000 * 9e-10j), 0, 0]) / np.sqrt(2)
    assert error(named_circuit(operations, 2), target) < 1e-12


def test_a_generic_construction_keeps_its_state():
    target = random_statevector(64, seed=2).data
    assert error(named_circuit(by_multiplexors(target), 6), target) < 1e-24


@pytest.mark.parametrize(
    ("text", "layout", "most_gates"),
    [
        ("h 0; cx 0 1; cx 1 2", [[0, 1], [1, 2]], 3),
        ("ry 1.85 0; cx 0 1; cx 1 2", [[0, 1], [0, 2]], 3),
        ("h 0; cx 0 1; t 1", [[0, 1]], 3),
        ("h 0; x 2; cx 0 1; cx 1 2; s 0", [[0, 1], [1, 2]], 5),
        ("ry 0.7 0; cx 0 1; h 1; t 1; cx 1 2; ry 0.4 2", [[0, 1], [1, 2]], 6),
    ],
)
def test_a_searched_circuit_reads_like_the_one_that_made_the_state(text, layout, most_gates):
    original = built(len(layout) + 1, text)
    circuit = plain(Statevector(original).data, layout)
    assert circuit.size() <= most_gates
    assert arbitrary_angles(circuit) == arbitrary_angles(original)


def test_a_real_state_gets_real_gates():
    w = np.array([0, 1, 1, 0, 1, 0, 0, 0]) / np.sqrt(3)
    circuit = plain(w, [[0, 1], [1, 2], [0, 1]])
    assert set(circuit.count_ops()) <= set(REAL)
    assert arbitrary_angles(circuit) <= 3


@pytest.mark.parametrize("layout", [[[0, 1]], [[0, 1], [1, 2], [0, 1]], [[0, 1], [1, 2]] * 3])
def test_a_generic_state_keeps_only_its_degrees_of_freedom(layout):
    qubits = np.max(layout) + 1
    circuit = plain(random_statevector(2**qubits, seed=3).data, layout)
    assert arbitrary_angles(circuit) == 2 ** (qubits + 1) - 2


def test_an_approximate_circuit_gets_no_worse():
    target = random_statevector(16, seed=4).data
    operations = searched(target, [[0, 1], [2, 3], [1, 2]])
    before = named_circuit(operations, 4)
    after = named_circuit(with_plain_angles(operations, target, bool), 4)
    assert 1e-3 < error(after, target) <= error(before, target) + 1e-13
    assert arbitrary_angles(after) <= arbitrary_angles(before)


def test_large_or_late_circuits_come_back_as_they_are():
    target = random_statevector(64, seed=5).data
    operations = by_multiplexors(target)
    assert with_plain_angles(operations, target, bool) is operations
    bell = [Operation((0,), HADAMARD), Operation((0, 1))]
    assert with_plain_angles(bell, np.array([1, 0, 0, 1]) / np.sqrt(2), lambda: True) is bell


@pytest.mark.parametrize(
    "basis",
    [f"rz,sx,x,{name}" for name in ENTANGLERS]
    + ["u,cx", "u3 cz", "rx,ry,rxx", "r,rzz", "h,rz,cx", "p,sx,ecr,measure,id"],
)
def test_a_basis_keeps_the_state_its_phase_and_the_count(basis):
    circuit = random_circuit(["h", "s", "t", "u", "ry"], 3, 20, np.random.default_rng(6))
    circuit.ry(1e-9, 0)
    circuit.global_phase = 0.4
    result = in_basis(circuit, read_basis(basis))
    assert set(result.count_ops()) <= set(read_basis(basis))
    assert result.layout is None
    assert result.num_nonlocal_gates() == circuit.count_ops()["cx"] * (1 + ("iswap" in basis))
    np.testing.assert_allclose(Statevector(result).data, Statevector(circuit).data, atol=1e-12)


@pytest.mark.parametrize(
    ("names", "basis"),
    [(CLIFFORD, "h,s,cx"), (CLIFFORD, "sx,s,ecr"), (REAL, "ry,cx"), (REAL, "ry,cz")],
)
def test_a_small_basis_makes_the_circuits_of_its_kind(names, basis):
    circuit = named(random_circuit(names, 3, 40, np.random.default_rng(7)))
    result = in_basis(circuit, read_basis(basis))
    assert set(result.count_ops()) <= set(read_basis(basis))
    np.testing.assert_allclose(Statevector(result).data, Statevector(circuit).data, atol=1e-12)


def test_a_graph_state_reads_as_hadamards_and_czs():
    edges = [(0, 1), (2, 1), (2, 3), (3, 0), (1, 3)]
    operations = [Operation((qubit,), HADAMARD) for qubit in range(4)]
    operations += [step for edge in edges for step in controlled_z(*edge)]
    result = in_basis(named_circuit(operations, 4), ("h", "cz"))
    assert [step.name for step in result.data] == ["h"] * 4 + ["cz"] * 5


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        ("h,s,cx", "cannot make"),
        ("h,t,cx", "cannot make"),
        ("rz,sx", "entangled"),
        ("rz,sx,cq", "unknown gate 'cq'"),
        ("", "one-qubit gates"),
        ([1, 2], "gate names"),
        (7, "gate names"),
    ],
)
def test_a_basis_that_will_not_do_is_refused(basis, message):
    with pytest.raises(KetsmithError, match=message):
        in_basis(built(2, "ry 0.3 0; cx 0 1"), read_basis(basis))
