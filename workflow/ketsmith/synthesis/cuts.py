"""A state seen across a cut between two sets of qubits: its factors, and bounds on its CNOTs."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from ketsmith.quantum.states import qubit_count
from ketsmith.synthesis.coupling import components

PROJECTIONS = 3
LINKED_ABOVE = 1e-7


def members(cut: int) -> list[int]:
    """A cut is the bit mask of the qubits on one side."""
    return [qubit for qubit in range(cut.bit_length()) if cut >> qubit & 1]


def all_cuts(qubits: int) -> range:
    return range(1, 2 ** (qubits - 1))


def across(state: np.ndarray, side: Sequence[int]) -> np.ndarray:
    """The matrix [value of `side`, value of the rest]; side[0] is its least significant bit."""
    last = qubit_count(state) - 1
    rows = [last - qubit for qubit in reversed(side)]
    order = rows + [axis for axis in range(last + 1) if axis not in rows]
    return state.reshape((2,) * (last + 1)).transpose(order).reshape(2 ** len(side), -1)


def rank(singular_values: np.ndarray, error: float) -> int:
    """The least Schmidt rank that comes within infidelity `error`."""
    return max(1, int(np.sum(np.cumsum(singular_values[::-1] ** 2) > error)))


def crossings_needed(state: np.ndarray, error: float) -> np.ndarray:
    """For each of `all_cuts`, the CNOTs that must cross it, as each at most doubles the rank."""
    spectra = (
        np.linalg.svd(across(state, members(c)), compute_uv=False)
        for c in all_cuts(qubit_count(state))
    )
    return np.array([(rank(spectrum, error) - 1).bit_length() for spectrum in spectra])


def lower_bound(needed: np.ndarray, qubits: int) -> int:
    """No circuit has fewer CNOTs. If every cut is crossed, they must connect all the qubits."""
    return max(int(needed.max()), qubits - 1 if needed.all() else 0)


def counting_bound(qubits: int) -> int:
    """Almost every state needs this many: a CNOT adds four angles to the first layer's 2n."""
    return -(-(2**qubits - qubits - 1) // 2)


def factor(state: np.ndarray, group: Sequence[int]) -> np.ndarray:
    """The state of `group`, if it is not entangled with the rest."""
    matrix = across(state, group)
    if matrix.shape[1] == 1:
        return matrix[:, 0]
    column = matrix[:, np.argmax(np.linalg.norm(matrix, axis=0))]
    column = matrix @ (column.conj() @ matrix).conj()  # a step of power iteration
    return column / np.linalg.norm(column)


def entangled_groups(state: np.ndarray, error: float) -> list[list[int]]:
    """The finest split of the qubits over which the state is a product, within `error`.

    Two qubits share a factor exactly if they stay entangled when all others are projected on a
    generic product state.
    """
    qubits, rng = qubit_count(state), np.random.default_rng(0)
    if qubits == 1:
        return [[0]]
    axes = np.exp(2j * np.pi * rng.random((PROJECTIONS, qubits - 2, 2)))
    probes = np.array([reduce(np.kron, [np.ones(1), *factors]) for factors in axes]).T
    links = []
    for pair in combinations(range(qubits), 2):
        left = across(state, pair) @ probes
        if np.abs(left[0] * left[3] - left[1] * left[2]).max() > LINKED_ABOVE * np.sum(
            np.abs(left) ** 2
        ):
            links.append(pair)
    groups = components(qubits, links)
    lost = sum(1 - np.linalg.norm(factor(state, g).conj() @ across(state, g)) ** 2 for g in groups)
    return groups if lost < error else [list(range(qubits))]
