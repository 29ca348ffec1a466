"""Expressibility, against SciPy and the two extremes."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from ketsmith.data import expressibility
from ketsmith.quantum import vectors


@pytest.mark.parametrize("qubits", [1, 2, 4])
def test_divergence_equals_scipys_with_integrated_bin_masses(qubits):
    size, edges = 2**qubits, np.linspace(0, 1, 11)
    masses = [
        integrate.quad(lambda f: (size - 1) * (1 - f) ** (size - 2), low, low + 0.1)[0]
        for low in edges[:-1]
    ]
    counts = np.array([30, 20, 0, 10, 5, 1, 1, 0, 0, 2])
    assert expressibility.divergence(counts, qubits) == pytest.approx(stats.entropy(counts, masses))


def test_haar_states_are_fully_expressive_and_one_state_is_not():
    overlaps = abs(vectors.haar_states(50_000, 3, np.random.default_rng(0))[:, 0]) ** 2
    assert expressibility.divergence(expressibility.histogram(overlaps, 75), 3) < 0.002
    idle = expressibility.divergence(expressibility.histogram(np.ones(9), 75), 10)
    assert idle == pytest.approx(1023 * math.log(75))


def test_float_noise_does_not_choose_the_bin():
    assert expressibility.histogram(np.array([0.5 - 1e-16, 0.5 + 1e-16]), 20)[10] == 2
