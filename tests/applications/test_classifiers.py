import numpy as np
import pytest
from qiskit import transpile
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector
from qiskit_aer import AerSimulator
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.utils.estimator_checks import check_estimator

from ketsmith.applications import hhl, kernel_svm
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


MATRIX, VECTOR = np.array([[1.0, 2], [2, -1]]), np.array([0.6, 0.8])


@pytest.mark.parametrize(
    ("matrix", "vector"),
    [
        (sparse.csr_matrix(MATRIX), sparse.csr_matrix(VECTOR).T),
        (sparse.dia_array(MATRIX), VECTOR[:, None]),
        (Operator(MATRIX), Statevector(VECTOR)),
        (SparsePauliOp(["X", "Z"], [2, 1]), VECTOR),
        (1e-200 * MATRIX, 1e-200 * VECTOR),
        (1e200 * MATRIX, 1e200 * VECTOR),
    ],
)
def test_hhl_takes_a_system_in_any_form_and_units(matrix, vector):
    assert hhl.solve(matrix, vector).x == pytest.approx([0.44, 0.08], rel=0.01)


@pytest.mark.parametrize(
    ("matrix", "vector", "message"),
    [
        (sparse.eye_array(10**6), [1], "20 qubits"),
        (MATRIX, [1, np.nan], "vector has an entry that is not finite"),
        ([[1, 2], [3]], VECTOR, "matrix must be an array of numbers"),
        (0 * MATRIX, VECTOR, "singular"),
    ],
)
def test_hhl_names_what_it_cannot_take(matrix, vector, message):
    with pytest.raises(KetsmithError, match=message):
        hhl.solve(matrix, vector)


def test_the_kernel_of_thirteen_qubits_is_the_same_in_batches_and_in_qiskit(monkeypatch):
    X, y = (part[::25] for part in load_wine(return_X_y=True))
    model = QuantumKernelSVC().fit(X, y)
    whole = model.kernel(X)
    assert whole[0, 1] == pytest.approx(Statevector(model.circuit(X[0], X[1])).probabilities()[0])
    monkeypatch.setattr(kernel_svm, "AMPLITUDES_AT_ONCE", 3 * 2**13)
    np.testing.assert_allclose(model.kernel(X), whole)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model", [ReuploadingClassifier(2, restarts=1), QuantumKernelSVC(), HHLSVC()], ids=repr
)
def test_probabilities_agree_with_the_labels_and_beat_a_guess(model, classes):
    X, y = load_iris(return_X_y=True)
    kept = y >= 3 - classes
    X, X_test, y, y_test = train_test_split(X[kept], y[kept].astype(str), random_state=0)
    probabilities = model.fit(sparse.csr_array(X), y).predict_proba(X_test)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(X_test)).all()
    assert log_loss(y_test, probabilities) < 0.6 * np.log(classes)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ReuploadingClassifier(layers=1.5), "layers must be"),
        (ReuploadingClassifier(threshold=2), "threshold must be"),
        (QuantumKernelSVC("zz"), "feature_map must be"),
        (QuantumKernelSVC(shots=0), "shots must be"),
        (QuantumKernelSVC(), "17 features"),
        (HHLSVC(gamma="scale"), "gamma must be"),
        (HHLSVC(max_points=64), "max_points must be"),
    ],
)
def test_a_bad_setting_is_named_in_a_value_error(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.eye(17), np.arange(17) % 2)
