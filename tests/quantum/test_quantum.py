import math
from fractions import Fraction

import numpy as np
import pytest
from support.families import ANGLES
from support.reference import qiskit_state

from ketsmith.data.random_circuits import Family
from ketsmith.quantum import angles, vectors
from ketsmith.quantum.gates import ARITY
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import simulate


@pytest.mark.parametrize("qubits", [3, 5])
def test_the_simulator_agrees_with_qiskit_on_every_gate_including_phase(qubits):
    family, rng = Family(qubits, list(ARITY), ANGLES, [], True, False), np.random.default_rng(0)
    circuits = [c for length in (0, 3, 40) for c in family.draw(15, length, rng)[0]]
    assert {gate.name for circuit in circuits for gate in circuit} == set(ARITY)
    expected = [qiskit_state(render(circuit, qubits, "qasm")) for circuit in circuits]
    np.testing.assert_allclose(simulate(circuits, qubits), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("angle", "text"),
    [
        (2 * math.pi, "2*pi"),
        (-math.pi, "-pi"),
        (math.pi / 5 + math.pi / 4, "9*pi/20"),
        (-7 * math.pi / 60, "-7*pi/60"),
        (math.pi / 7, "0.4"),
        (-2.46, "-2"),
        (0.000449, "0.0004"),
        (12.0, "10"),
        (1e-13, "0"),
    ],
)
def test_angles_are_exact_multiples_of_the_divisor_or_have_one_figure(angle, text):
    assert angles.common_divisor(ANGLES) == Fraction(1, 60)
    assert angles.angle_text(angle, Fraction(1, 60)) == text


def test_amplitudes_keep_two_significant_figures_and_lose_their_dust():
    state = np.array([0.70710678 - 1e-17j, -0.0012345 + 0.096j, 0.125 + 1e-16, 0.125 - 1e-16])
    assert vectors.round_amplitudes(state).tolist() == [0.71, -0.0012 + 0.096j, 0.12, 0.12]


def test_fixing_the_phase_removes_any_global_phase():
    rng = np.random.default_rng(1)
    original = vectors.haar_states(50, 3, rng)
    original[::2, :3] = 0
    turned = original * np.exp(1j * rng.uniform(0, 7, (50, 1)))
    np.testing.assert_allclose(vectors.fix_phase(turned), vectors.fix_phase(original), atol=1e-12)
