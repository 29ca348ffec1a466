"""A state seen across a cut between two sets of qubits."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from ketsmith.quantum.vectors import haar_states, qubit_count
from ketsmith.synthesis.operations import Operation, Operations, applied, from_zero

Found = TypeVar("Found")
UNENTANGLED = 2e-12  # weight that is taken for rounding, as it is far inside the promised error


def remembered(function: Callable[[np.ndarray], Found]) -> Callable[[np.ndarray], Found]:
    """For the last state, which the placement, the bound, the solver and a method ask in turn."""
    last = lru_cache(maxsize=1)(lambda data: function(np.frombuffer(data, complex)))
    return lambda state: last(np.asarray(state, complex).tobytes())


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


def likeliest_bases(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each qubit, the gate from |0> to its likeliest state, and the weight of the other."""
    rows = (across(state, [qubit]) for qubit in range(qubit_count(state)))
    weights, bases = np.linalg.eigh([row @ row.conj().T for row in rows])
    return bases[:, :, ::-1], weights[:, 0]


def random_axes(qubits: int) -> Operations:
    """A gate on each qubit, and always the same."""
    axes = haar_states(qubits, 1, np.random.default_rng(0))
    return [Operation((qubit,), from_zero(axis)) for qubit, axis in enumerate(axes)]


def from_random_axes(state: np.ndarray) -> np.ndarray:
    """The same ranks across every cut, with no amplitude special."""
    return applied(random_axes(qubit_count(state)), state)


def real_if_possible(state: np.ndarray) -> np.ndarray:
    largest = state[np.argmax(np.abs(state))]
    turned = state * (abs(largest) / largest)
    return turned.real.copy() if np.sum(turned.imag**2) < UNENTANGLED else state
