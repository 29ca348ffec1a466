"""One small gate for each qubit in turn, if every cut along the register has a low rank.

After Schön, Solano, Verstraete, Cirac and Wolf's sequential generation of matrix-product states.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.cuts import rank
from ketsmith.synthesis.isometries import isometry
from ketsmith.synthesis.operations import Operations, moved
from ketsmith.synthesis.problem import EXACT, Amplitudes, Candidate, Problem, in_all

LARGEST_BOND = 32
# What each cut may lose. The last three can be exact, and the very last is for certain.
LOSSES = (3e-2, 1e-2, 3e-3, 1e-3, 1e-4, 1e-5, 1e-7, 1e-9, EXACT / 4, EXACT / 20, EXACT / 100)
ROUNDING = EXACT / 10  # what the gates may lose in all


class Link(NamedTuple):
    qubit: int
    columns: np.ndarray
    weights: np.ndarray


def _by_qubit(rest: np.ndarray, indices: list[int], qubit: int) -> tuple[np.ndarray, list[int]]:
    """Move the highest qubit of sparse columns into the rows, as a reshape does for dense ones."""
    lower = [index & (1 << qubit) - 1 for index in indices]
    place = {index: column for column, index in enumerate(dict.fromkeys(lower))}
    split = np.zeros((len(rest), 2, len(place)), dtype=complex)
    split[:, [index >> qubit for index in indices], [place[index] for index in lower]] = rest
    return split.reshape(2 * len(rest), -1), list(place)


def _links(state: Amplitudes, loss: float, problem: Problem) -> tuple[list[Link], float] | None:
    """From the lowest qubit up, with the weight that they lose. A bond is a power of two."""
    indices = list(state.indices) if isinstance(state, SparseState) else []
    rest = (state.amplitudes if isinstance(state, SparseState) else state).reshape(1, -1)
    links, lost = list[Link](), 0.0
    for qubit in reversed(range(problem.qubits)):
        if indices:
            rest, indices = _by_qubit(rest, indices, qubit)
        else:
            rest = rest.reshape(2 * len(rest), -1)
        squares, columns = np.linalg.eigh(rest @ rest.conj().T)
        values, columns = np.sqrt(np.maximum(squares[::-1], 0)), columns[:, ::-1]
        kept = min(2 ** (rank(values, loss) - 1).bit_length(), 2**qubit)
        rest, lost = columns[:, :kept].conj().T @ rest, lost + float(np.sum(values[kept:] ** 2))
        if kept > LARGEST_BOND or lost > 0.999 or not problem.wanted(0, lost):
            return None
        links.append(Link(qubit, columns[:, :kept], values[:kept]))
    return links[::-1], lost


def _gates(links: list[Link], problem: Problem) -> Operations | None:
    operations, share = Operations(), ROUNDING / problem.qubits
    for qubit, columns, weights in links:
        if problem.expired() or (gate := isometry(columns, weights, share)) is None:
            return None
        operations += moved(gate, range(qubit, problem.qubits))
    return operations


def circuits(problem: Problem[Amplitudes]) -> Iterator[Candidate]:
    earlier = None
    for loss in LOSSES:
        if problem.expired() or (found := _links(problem.state, loss, problem)) is None:
            continue
        links, lost = found
        bonds = [len(link.weights) for link in links]
        # A gate takes a CNOT for every second or third entry of its columns.
        fewest = sum(link.columns.size // 4 for link in links)
        is_promising = bonds != earlier and problem.wanted(fewest, lost)
        if is_promising and (operations := _gates(links, problem)):
            yield Candidate(operations, in_all(lost, ROUNDING))
        earlier = bonds
