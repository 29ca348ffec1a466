"""A state seen across a cut between two sets of qubits: its factors, and bounds on its CNOTs."""

from collections.abc import Sequence

import numpy as np

from ketsmith.quantum.bit_sets import members
from ketsmith.quantum.vectors import haar_states, qubit_count
from ketsmith.synthesis.coupling import components
from ketsmith.synthesis.operations import Operation, applied, from_zero

UNENTANGLED = 2e-12  # weight that is taken for rounding, as it is far inside the promised error
PROBES = 32


def all_cuts(qubits: int) -> range:
    """A cut is the bit set of the qubits on one side."""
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


def likeliest_bases(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each qubit, the gate from |0> to its likeliest state, and the weight of the other."""
    rows = (across(state, [qubit]) for qubit in range(qubit_count(state)))
    weights, bases = np.linalg.eigh([row @ row.conj().T for row in rows])
    return bases[:, :, ::-1], weights[:, 0]


def from_random_axes(state: np.ndarray) -> np.ndarray:
    """The same ranks across every cut, with no amplitude special."""
    axes = haar_states(qubit_count(state), 1, np.random.default_rng(0))
    return applied([Operation((q,), from_zero(axis)) for q, axis in enumerate(axes)], state)


def links(state: np.ndarray) -> np.ndarray:
    """[qubit, qubit]: an infidelity that no state can beat which is a product between the two.

    With all other qubits fixed, four amplitudes are left, which such a product would give rank 1.
    Seen from random axes, they have rank 2 exactly if the two qubits share a factor.
    """
    turned, bits = from_random_axes(state), 1 << np.arange(qubit_count(state))
    corner = np.argsort(-np.abs(turned))[:PROBES, None, None]
    a, b, c, d = (turned[corner ^ flip] for flip in (0, bits, bits[:, None], bits ^ bits[:, None]))
    weight = sum(np.abs(entry) ** 2 for entry in (a, b, c, d))
    smaller = np.abs(a * d - b * c) ** 2 / np.maximum(weight, 1e-100)
    return np.triu(smaller.max(axis=0), 1)


def linked_groups(strengths: np.ndarray, above: float) -> list[list[int]]:
    return components(len(strengths), [(a, b) for a, b in np.argwhere(strengths > above).tolist()])


def entangled_groups(state: np.ndarray) -> tuple[list[list[int]], float]:
    """The finest split of the qubits over which the state is a product, and what rounding loses."""
    strengths = links(state)
    for above in (UNENTANGLED, UNENTANGLED * 1e-3, UNENTANGLED * 1e-6):
        if len(groups := linked_groups(strengths, above)) == 1:
            break
        kept = (np.linalg.norm(factor(state, g).conj() @ across(state, g)) ** 2 for g in groups)
        if (lost := float(sum(max(0, 1 - weight) for weight in kept))) < 2 * UNENTANGLED:
            return groups, lost
    return [list(range(qubit_count(state)))], 0.0


def real_if_possible(state: np.ndarray) -> np.ndarray:
    largest = state[np.argmax(np.abs(state))]
    turned = state * (abs(largest) / largest)
    return turned.real.copy() if np.sum(turned.imag**2) < UNENTANGLED else state
