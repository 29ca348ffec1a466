"""Whatever gates an ansatz has, its energy and gradient are those of Qiskit's Statevector."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    PowerModifier,
)
from qiskit.circuit import library as gates
from qiskit.quantum_info import (
    SparseObservable,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_hermitian,
    random_statevector,
    random_unitary,
)

from ketsmith.applications.parameter_shift import Expectation
from ketsmith.applications.vqe import heisenberg
from ketsmith.errors import KetsmithError

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
QUBITS = 4
A, B = Parameter("a"), Parameter("b")
TILTED = SparsePauliOp(["X", "Z"])


def evolution(operator=TILTED, time=A):
    return gates.PauliEvolutionGate(operator, time)


def wrapped(name="block"):
    circuit = QuantumCircuit(2, name=name, global_phase=B)
    circuit.append(evolution(), [1])
    circuit.cx(1, 0)
    circuit.p(A * B, 0)
    return circuit.to_gate()


OPERATIONS = {
    name: gate.base_class(*[A, B, A - B, 0.3][: len(gate.params)])
    for name, gate in gates.get_standard_gate_name_mapping().items()
    if isinstance(gate, Gate)
} | {
    "evolution": evolution(),
    "fixed evolution": evolution(time=0.7),
    "chain's evolution": evolution(heisenberg(3, (1, 2, 3), 0.5), A * B),
    "commuting evolution": evolution(SparsePauliOp(["XYZ", "YXI", "III"], [1, -2, 3])),
    "evolution of a list": evolution([SparsePauliOp("XI"), SparsePauliOp(["ZZ", "IY"])]),
    "evolution of projectors": evolution(SparseObservable.from_list([("1+", 1), ("rZ", 2)])),
    "controlled evolution": evolution().control(2, ctrl_state=1),
    "wrapped evolution": wrapped(),
    "named like a rotation": wrapped("rzz"),
    "controlled block": wrapped().control(1, annotated=False),
    "annotated": AnnotatedOperation(
        wrapped(), [ControlModifier(1, 0), InverseModifier(), PowerModifier(-2), ControlModifier(1)]
    ),
    "root": AnnotatedOperation(gates.SwapGate(), PowerModifier(0.5)),
    "open control": gates.CRYGate(A, ctrl_state=0),
    "many controls": gates.RYGate(A).control(3, annotated=False),
    "many-controlled phase": gates.MCPhaseGate(A, 3),
    "hamiltonian": gates.HamiltonianGate(random_hermitian(4, seed=0), 0.4),
    "unitary": gates.UnitaryGate(random_unitary(8, 0)),
    "clifford": random_clifford(3, 0),
    "permutation": gates.PermutationGate([2, 0, 1]),
    "fourier": gates.QFTGate(3),
    "preparation": gates.StatePreparation(random_statevector(8, 0)),
    "excitations": gates.excitation_preserving(3, "fsim", reps=1).to_gate(),
}
FUNCTIONS = [A**2, A**B, 2**A, 1 / A, A / B, (A * B).sin(), A.cos(), A.tan(), A.exp(), A.log()]
FUNCTIONS += [A.arctan(), (A / 2).arcsin(), (A / 2).arccos(), abs(A - 2), A - A, -A + 3]
OPERATIONS |= {f"ry({angle})": gates.RYGate(angle) for angle in FUNCTIONS}


@pytest.mark.parametrize("name", OPERATIONS)
def test_energy_and_gradient_are_the_statevectors(name):
    rng, operation = np.random.default_rng(list(name.encode())), OPERATIONS[name]
    circuit = QuantumCircuit(QUBITS)
    circuit.unitary(random_unitary(2**QUBITS, rng), circuit.qubits)
    circuit.append(operation, rng.permutation(QUBITS)[: operation.num_qubits].tolist())
    observable = random_hermitian(2**QUBITS, seed=rng)
    values = rng.uniform(0.5, 1.2, circuit.num_parameters)

    def expected(point):
        return Statevector(circuit.assign_parameters(point)).expectation_value(observable).real

    f = Expectation(circuit, observable)
    assert f(values) == pytest.approx(expected(values), abs=1e-9)
    steps = 1e-5 * np.eye(len(values))
    slopes = [(expected(values + step) - expected(values - step)) / 2e-5 for step in steps]
    assert f.gradient(values) == pytest.approx(slopes, abs=1e-6)


def test_a_circuit_may_open_with_initialize_but_not_reset_later():
    circuit = QuantumCircuit(2)
    circuit.initialize([0.6, 0.8], 1)
    assert Expectation(circuit, SparsePauliOp("ZI"))([]) == pytest.approx(0.36 - 0.64)
    circuit.initialize([0.6, 0.8], 1)
    with pytest.raises(KetsmithError, match="'reset'"):
        Expectation(circuit, SparsePauliOp("ZI"))


def test_a_wide_evolution_is_exact_if_its_terms_commute_and_is_otherwise_refused():
    field = SparsePauliOp.from_sparse_list([(p, [q], 1) for p in "XZ" for q in range(10)], 10)
    circuit = QuantumCircuit(10)
    circuit.append(evolution(field), circuit.qubits)
    z = Expectation(circuit, SparsePauliOp("Z" + 9 * "I"))
    assert z([0.4]) == pytest.approx(np.cos(0.4 * 2**0.5) ** 2)
    circuit.append(evolution(heisenberg(10)), circuit.qubits)
    with pytest.raises(KetsmithError, match="10 qubits that do not commute"):
        Expectation(circuit, field)


def test_a_gate_without_a_matrix_is_named():
    circuit = QuantumCircuit(1)
    circuit.append(Gate("mystery", 1, [A]), [0])
    with pytest.raises(KetsmithError, match="'mystery'"):
        Expectation(circuit, SparsePauliOp("Z"))
