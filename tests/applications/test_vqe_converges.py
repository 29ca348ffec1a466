"""VQE reaches the ground state whatever the units and the start, and reports what it returns."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import PauliEvolutionGate, qaoa_ansatz
from qiskit.quantum_info import SparsePauliOp, Statevector

from ketsmith.applications.vqe import layered_ansatz, vqe
from ketsmith.errors import KetsmithError

A, Z = Parameter("a"), SparsePauliOp("Z")
RING = SparsePauliOp(["IIZZ", "IZZI", "ZZII", "ZIIZ"])
# H2 near its bond length in STO-3G, by Jordan-Wigner, in hartrees.
HYDROGEN = SparsePauliOp.from_list(
    [
        (label, weight)
        for labels, weight in {
            "IIII": -0.09707,
            "IIIZ IIZI": 0.17141,
            "IZII ZIII": -0.22343,
            "IIZZ": 0.16869,
            "IZIZ ZIZI": 0.12063,
            "ZIIZ IZZI": 0.16593,
            "ZZII": 0.17441,
            "XXYY YYXX": -0.0453,
            "XYYX YXXY": 0.0453,
        }.items()
        for label in labels.split()
    ]
)


def turned_by(angle):
    circuit = QuantumCircuit(1)
    circuit.ry(angle, 0)
    return circuit


def energy_of(found, hamiltonian):
    return Statevector(found.circuit).expectation_value(hamiltonian).real


@pytest.mark.parametrize("optimizer", [None, "gradient-descent", "nelder-mead"])
@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1e3), (2, 1e-6)])
def test_qaoa_finds_the_rings_ground_state(optimizer, seed, scale):
    hamiltonian = scale * RING
    ansatz, goal = qaoa_ansatz(hamiltonian, reps=2), -3.9999 * scale
    found = vqe(hamiltonian, ansatz, optimizer=optimizer, stop_below=goal, seed=seed)
    assert found.energy < goal
    assert energy_of(found, hamiltonian) / scale == pytest.approx(found.energy / scale)


@pytest.mark.parametrize("optimizer", [None, "gradient-descent"])
@pytest.mark.parametrize("angle", [3 * A, 1e-4 * A, 1e4 * A + 1, 100 * A**2], ids=str)
def test_the_units_of_angles_and_energies_do_not_matter(optimizer, angle):
    found = vqe(1e-20 * Z, turned_by(angle), optimizer=optimizer)
    assert (found.energy / 1e-20, energy_of(found, Z)) == pytest.approx((-1, -1))
    assert found.energies == sorted(found.energies, reverse=True)


def test_one_parameter_may_turn_rotations_at_different_speeds():
    ansatz = QuantumCircuit(2)
    ansatz.ry(A, 0)
    ansatz.rz(1000 * A, 1)
    assert vqe(SparsePauliOp(["ZI", "IZ"]), ansatz).energy == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("rate", [1e-3, 1e3])
def test_gradient_descent_mends_its_rate(rate):
    found = vqe(Z, layered_ansatz(1, 20), rate=rate, restarts=False)
    assert found.energy == pytest.approx(-1)


@pytest.mark.parametrize(
    "options",
    [{"seed": 1}, {"seed": 2}, {"spread": 0}, {"optimizer": "gradient-descent"}, {"shots": 10**8}],
    ids=str,
)
def test_a_warm_start_leaves_the_hartree_fock_state(options):
    start = QuantumCircuit(4)
    start.x([0, 1])
    ground = np.linalg.eigvalsh(HYDROGEN.to_matrix())[0]
    assert Statevector(start).expectation_value(HYDROGEN).real > ground + 0.02
    found = vqe(HYDROGEN, start=start, stop_below=ground + 1e-3, **options)
    assert energy_of(found, HYDROGEN) < ground + 1.6e-3


def test_a_start_where_the_gradient_is_zero_is_left_only_with_restarts():
    assert vqe(Z, turned_by(A), spread=0).energy == pytest.approx(-1)
    assert vqe(Z, turned_by(A), spread=0, restarts=False).energy == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_an_evolution_reports_its_circuits_energy():
    ansatz = QuantumCircuit(1)
    ansatz.append(PauliEvolutionGate(SparsePauliOp(["X", "Z"]), A), [0])
    found = vqe(Z, ansatz)  # <Z> = cos²(√2·a)
    assert (found.energy, energy_of(found, Z)) == pytest.approx((0, 0), abs=1e-9)


@pytest.mark.parametrize("optimizer", ["gradient-descent", "nelder-mead"])
def test_with_shots_the_energy_is_not_the_luckiest_measurement(optimizer):
    tilted = SparsePauliOp(["X", "Z"])
    runs = [vqe(tilted, turned_by(A), None, optimizer, 40, shots=100, seed=s) for s in range(20)]
    errors = [found.energy - energy_of(found, tilted) for found in runs]
    assert abs(np.mean(errors)) < 0.06  # a measurement's deviation is 0.1


@pytest.mark.parametrize("optimizer", [None, "gradient-descent", "nelder-mead"])
def test_an_ansatz_without_parameters_has_one_energy(optimizer):
    assert vqe(Z, turned_by(1), optimizer=optimizer).energies == pytest.approx([np.cos(1)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hamiltonian": SparsePauliOp("Z", np.nan)}, "not finite"),
        ({"hamiltonian": SparsePauliOp("Z", np.array([A]))}, "coefficients are numbers"),
        ({"hamiltonian": RING, "start": QuantumCircuit(2)}, "start has 2 qubits"),
        ({"start": [0, 1]}, "start must be a circuit"),
        ({"ansatz": turned_by((A - 9) ** 0.5)}, "no real number"),
        ({"optimizer": "bfgs", "shots": 10}, "exact energies"),
        ({"rate": 0}, "rate must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(KetsmithError, match=message):
        vqe(**{"hamiltonian": Z} | arguments)
