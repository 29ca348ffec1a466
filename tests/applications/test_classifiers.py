import numpy as np
import pytest
from qiskit import transpile
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from sklearn.utils.estimator_checks import check_estimator

from ketsmith.applications import hhl
from ketsmith.applications.hhl_svm import HHLSVC
from ketsmith.applications.kernel_svm import QuantumKernelSVC
from ketsmith.applications.problems import PROBLEMS, split
from ketsmith.applications.reuploading import ReuploadingClassifier
from ketsmith.errors import KetsmithError


def aer_state(circuit):
    circuit = transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)
    circuit.save_statevector()
    return Statevector(
        AerSimulator(enable_truncation=False).run(circuit).result().get_statevector().data
    )


def fitted(model, problem, train=200):
    data = split(problem, 7, train, 300)
    return model.fit(data.X_train, data.y_train), data


@pytest.mark.workflow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [ReuploadingClassifier(), QuantumKernelSVC(), HHLSVC()], ids=repr)
def test_scikit_learns_estimator_checks(model):
    assert {check["status"] for check in check_estimator(model)} <= {"passed", "skipped"}


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_split_is_fixed_and_holds_its_test_points_out(problem):
    one, again = split(problem, 1, 40, 30), split(problem, 1, 40, 30)
    assert all(np.array_equal(a, b) for a, b in zip(one, again, strict=True))
    assert set(map(tuple, one.X_train)).isdisjoint(map(tuple, one.X_test))


def test_eight_layers_learn_the_circle_and_the_threshold_moves_its_edge():
    model, data = fitted(ReuploadingClassifier(8), "circle")
    assert model.score(data.X_test, data.y_test) >= 0.94
    inside = [
        np.mean(model.set_params(threshold=t).predict(data.X_test) == 0) for t in (0.1, 0.5, 0.9)
    ]
    assert inside[0] > inside[1] > inside[2]


@pytest.mark.parametrize(("qubits", "entangle"), [(1, True), (2, False), (3, True)])
def test_a_reuploading_circuit_gives_the_same_probabilities_in_aer(qubits, entangle):
    model, data = fitted(
        ReuploadingClassifier(3, qubits, entangle, max_iter=20), "breast-cancer", 40
    )
    circuit = model.circuit(data.X_test[0])
    assert ("cz" in circuit.count_ops()) == (qubits == 3)
    np.testing.assert_allclose(
        aer_state(circuit).probabilities([0]), model.fidelities(data.X_test)[0]
    )


@pytest.mark.parametrize("feature_map", ["havlicek", "amplitude"])
def test_the_kernel_is_the_probability_of_all_zeros_in_aer(feature_map):
    model, data = fitted(QuantumKernelSVC(feature_map), "breast-cancer", 10)
    expected = [
        aer_state(model.circuit(data.X_test[0], x)).probabilities()[0] for x in data.X_train
    ]
    np.testing.assert_allclose(model.kernel(data.X_test[:1])[0], expected, atol=1e-9)
    noisy = model.set_params(shots=400).kernel(data.X_test[:1])[0]
    assert 0 < np.abs(noisy - expected).max() < 0.1


@pytest.mark.parametrize("shots", [None, 1000])
def test_the_kernel_svm_learns_havliceks_data(shots):
    model, data = fitted(QuantumKernelSVC(bandwidth=None, shots=shots), "havlicek")
    assert model.score(data.X_test, data.y_test) >= 0.95


@pytest.mark.parametrize(
    ("size", "hermitian"), [(1, True), (2, True), (3, True), (5, True), (8, True), (3, False)]
)
def test_hhl_solves_systems_with_negative_eigenvalues_of_any_size(size, hermitian):
    rng = np.random.default_rng(size)
    left, right = np.linalg.qr(rng.standard_normal((2, size, 2 * size)).view(complex))[0]
    matrix = (
        left
        * rng.uniform(0.1, 1, size)
        * (-1) ** np.arange(1, size + 1)
        @ (left if hermitian else right).conj().T
    )
    vector = rng.standard_normal(2 * size).view(complex)
    expected = np.linalg.solve(matrix, vector)
    assert np.linalg.norm(hhl.solve(matrix, vector).x - expected) < 0.03 * np.linalg.norm(expected)


def test_hhls_circuit_succeeds_as_often_as_it_says_once_it_is_gates():
    solution = hhl.solve([[1, 2], [2, -1.5]], [1, 3], clock_qubits=4)
    assert aer_state(solution.circuit).probabilities(range(1, 6))[16] == pytest.approx(
        solution.success_probability
    )


def test_hhl_refuses_a_singular_matrix():
    with pytest.raises(KetsmithError, match="singular"):
        hhl.solve([[1, 2], [2, 4]], [1, 0])


def test_the_hhl_svm_gives_the_classical_solves_labels():
    (quantum, data), (classical, _) = (fitted(HHLSVC(solver=s), "circle") for s in ("hhl", "numpy"))
    assert np.linalg.eigvalsh(quantum.matrix_)[0] < 0
    x, y = quantum.weights_[:, 0], classical.weights_[:, 0]
    assert (x @ y) ** 2 / (x @ x) / (y @ y) >= 0.99
    assert np.mean(quantum.predict(data.X_test) == classical.predict(data.X_test)) >= 0.99
