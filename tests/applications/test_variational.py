import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit_aer import AerSimulator

from ketsmith import prepare
from ketsmith.applications import barren_plateaus
from ketsmith.applications import parameter_shift as experiment
from ketsmith.applications.parameter_shift import Expectation
from ketsmith.applications.vqe import heisenberg, vqe
from ketsmith.applications.warm_start import mean_field, singlets
from ketsmith.errors import KetsmithError

GROUND = -6.46410162


def aer_energy(circuit, observable):
    circuit = transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)
    circuit.save_expectation_value(observable, circuit.qubits)
    return AerSimulator().run(circuit).result().data()["expectation_value"]


@pytest.mark.parametrize("seed", range(3))
def test_the_rule_equals_automatic_differentiation_where_gates_share_parameters(seed):
    rng = np.random.default_rng(seed)
    rotations, values = experiment.random_rotations(rng), rng.uniform(-3, 3, experiment.PARAMETERS)
    gradient = Expectation(experiment.circuit_of(rotations), heisenberg()).gradient(values)
    assert gradient == pytest.approx(
        experiment.automatic_gradient(rotations, heisenberg(), values), abs=1e-8
    )


def test_the_rule_has_its_factor_of_one_half():
    circuit = QuantumCircuit(1)
    circuit.rx(Parameter("a"), 0)
    assert Expectation(circuit, SparsePauliOp("Z")).gradient([0.7]) == pytest.approx([-np.sin(0.7)])


def test_any_gates_and_expressions_agree_with_aer():
    a, b = Parameter("a"), Parameter("b")
    circuit = prepare(np.arange(8) + 1j)
    circuit.crx(a * b, 2, 0)
    circuit.u(a, b.sin(), 0.3, 1)
    circuit.barrier()
    circuit.cp(a**2, 0, 1)
    circuit.ccx(0, 2, 1)
    circuit.swap(0, 2)
    observable, values = SparsePauliOp(["XYZ", "IZY", "III"], [1, -0.5, 2]), np.array([0.8, -1.1])
    f = Expectation(circuit, observable)

    def aer(point):
        return aer_energy(circuit.assign_parameters(point), observable)

    assert f(values) == pytest.approx(aer(values))
    slopes = [(aer(values + step) - aer(values - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    assert f.gradient(values) == pytest.approx(slopes, abs=1e-7)


@pytest.mark.parametrize("shots", [100, 10_000])
def test_shot_noise_has_the_binomial_spread(shots):
    circuit = QuantumCircuit(1)
    circuit.rx(Parameter("a"), 0)
    f = Expectation(circuit, SparsePauliOp("Z"), shots)
    spread = np.std([f.gradient([0.7]) for _ in range(1000)])
    assert spread == pytest.approx(np.cos(0.7) / np.sqrt(2 * shots), rel=0.1)


def test_bad_input_is_named():
    circuit = QuantumCircuit(1, 1)
    with pytest.raises(KetsmithError, match="not Hermitian"):
        Expectation(circuit, SparsePauliOp("Z", 1e-20j))
    circuit.measure(0, 0)
    with pytest.raises(KetsmithError, match="'measure'"):
        Expectation(circuit, SparsePauliOp("Z"))


@pytest.mark.parametrize(
    ("optimizer", "steps"), [("bfgs", 300), ("gradient-descent", 300), ("nelder-mead", 20_000)]
)
def test_vqe_finds_the_chains_ground_energy_and_aer_agrees(optimizer, steps):
    assert np.linalg.eigvalsh(heisenberg().to_matrix())[0] == pytest.approx(GROUND, abs=1e-8)
    found = vqe(heisenberg(), optimizer=optimizer, steps=steps, stop_below=GROUND + 9e-4)
    assert GROUND < found.energy < GROUND + 1e-3
    assert aer_energy(found.circuit, heisenberg()) == pytest.approx(found.energy)


def test_vqe_takes_any_hamiltonian():
    hamiltonian = SparsePauliOp(["XY", "ZI", "IX", "II"], [30, -20, 7, 500])
    assert vqe(hamiltonian).energy == pytest.approx(
        np.linalg.eigvalsh(hamiltonian.to_matrix())[0], abs=1e-3
    )


def test_couplings_and_fields_go_where_they_belong():
    expected = SparsePauliOp(["XX", "YY", "ZZ", "IZ", "ZI"], [1, 2, 3, 4, 5])
    assert heisenberg(2, (1, 2, 3), (4, 5)).equiv(expected)


def test_the_starting_states_have_their_known_energies():
    def energy(state, hamiltonian):
        return Statevector(state).expectation_value(hamiltonian).real

    assert energy(singlets(4), heisenberg()) == pytest.approx(-6)
    assert energy(mean_field(heisenberg()), heisenberg()) == pytest.approx(-3)
    fields = SparsePauliOp(["YI", "IX", "IZ"], [2, 3, -4])
    assert energy(mean_field(fields), fields) == pytest.approx(-7)
    assert energy(mean_field(1e-20 * fields + SparsePauliOp("II")), fields) == pytest.approx(-7)


def test_deep_circuits_have_the_gradient_variance_of_a_two_design():
    rng = np.random.default_rng(0)
    gradients = [barren_plateaus.random_gradient(4, [40], rng)[0] for _ in range(400)]
    assert np.var(gradients) == pytest.approx(16 / (16**2 - 1) / 3, rel=0.25)


def test_the_fitted_exponent_brackets_a_known_one():
    rng = np.random.default_rng(0)
    exponent, low, high = barren_plateaus.variance_exponent(
        {n: rng.normal(0, 2 ** (-n / 2), 500) for n in (2, 4, 6)}
    )
    assert low < -1 < high
    assert low < exponent < high < low + 0.2
