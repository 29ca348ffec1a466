"""The fidelity recipe's teacher. It writes a short circuit at once, with rough angles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.quantum.paulis import angles_of, turned_axes
from ketsmith.recipes.fidelity.prompt import CORRELATION_STEPS, shown_correlations
from ketsmith.recipes.fidelity.steps import Edge, Step, steps_of

# These only break ties: between axes that are as strong, and between an axis and its opposite.
FAVOURING_X, POSITIVE_SIDE = np.diag([0.4, 0.2, 0]), np.array([1, 0.55, 0.3])


@dataclass(frozen=True)
class Teacher:
    family: Family
    cnot_price: float


def worth_of_a_cnot(covariances: np.ndarray) -> np.ndarray:
    """The fidelity that a product state would lose, if each pair were entangled with no third.

    Such a pair's squared covariances add up to 2C² + C⁴, where C is its concurrence.
    """
    squared_concurrence = np.sqrt(1 + np.sum(covariances**2, axis=(-2, -1))) - 1
    return (1 - np.sqrt(1 - np.minimum(squared_concurrence, 1))) / 2


def _from_the_roots(pairs: Sequence[tuple[int, int]], qubits: int) -> list[Edge]:
    """Each tree's root is its qubit of most neighbours."""
    neighbours = [sorted(sum(pair) - q for pair in pairs if q in pair) for q in range(qubits)]
    reached: list[int] = []
    edges = []
    for root in sorted(range(qubits), key=lambda qubit: -len(neighbours[qubit])):
        tree = [] if root in reached else [root]
        for parent in tree:
            children = [child for child in neighbours[parent] if child not in tree]
            edges += [(child, parent) for child in children]
            tree += children
        reached += tree
    return edges


def _edges(covariances: np.ndarray, teacher: Teacher) -> list[Edge]:
    """The spanning forest of greatest worth (Kruskal), of the pairs that are worth their price."""
    qubits, worth = len(covariances), worth_of_a_cnot(covariances)
    strength = np.sum(covariances**2, axis=(2, 3)).round(9)
    tree_of, chosen = list(range(qubits)), []
    for pair in sorted(combinations(range(qubits), 2), key=lambda pair: -strength[pair]):
        one, other = (tree_of[qubit] for qubit in pair)
        if one != other and worth[pair] > teacher.cnot_price and teacher.family.couples(pair):
            tree_of = [one if tree == other else tree for tree in tree_of]
            chosen.append(pair)
    return _from_the_roots(chosen, qubits)


def _last_turns(bloch: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """[qubit, 2]: the RY and RZ that end the circuit. They turn Z along the Bloch vector.

    A qubit without one takes its Z from a partner's, as in a Bell pair. Failing that, its X goes
    along its strongest covariances, as those of a tree's CNOTs lie in X.
    """
    turns, settled = angles_of(bloch), np.abs(bloch).sum(axis=1) > 0
    for qubit in np.flatnonzero(~settled):
        partners = np.einsum("pab,pb->pa", covariances[qubit], _new_axes(turns, bloch)[:, 2])[
            settled
        ]
        strongest = max(partners, key=np.linalg.norm, default=np.zeros(3))
        if np.linalg.norm(strongest) > 0.5:
            turns[qubit] = angles_of(strongest.round(9) + 0)
        else:
            rows = np.hstack(np.delete(covariances[qubit], qubit, axis=0))
            axis = np.linalg.eigh(rows @ rows.T + FAVOURING_X).eigenvectors[:, -1]
            axis = axis.round(9) * np.sign(axis @ POSITIVE_SIDE) + 0
            turns[qubit] = angles_of(axis) - [np.pi / 2, 0]
        settled[qubit] = True
    return turns


def _new_axes(turns: np.ndarray, bloch: np.ndarray) -> np.ndarray:
    """[qubit, axis, part]: each qubit's axes after `turns`, in those that the prompt uses."""
    return turned_axes(turns) @ turned_axes(angles_of(bloch)).mT


def lesson(state: np.ndarray, teacher: Teacher) -> list[tuple[Step, float]]:
    """Each step with its angle. All is judged from the prompt's rounded numbers."""
    bloch, covariances = (steps / CORRELATION_STEPS for steps in shown_correlations(state))
    edges, turns = _edges(covariances, teacher), _last_turns(bloch, covariances)
    axes, angles = _new_axes(turns, bloch), [0.0]
    for child, parent in edges:
        # A lone pair has sin(RY) · [[cos(RZ), sin(RZ)], [sin(RZ), −cos(RZ)]] here.
        (xx, xy), (yx, yy) = axes[child, :2] @ covariances[child, parent] @ axes[parent, :2].T
        sine = (math.hypot(xx - yy, xy + yx) + math.hypot(xx + yy, xy - yx)) / 2
        angles += [
            0,
            math.asin(min(sine, 1)),
            math.atan2(round(xy + yx, 9) + 0, round(xx - yy, 9) + 0),
        ]
    return list(zip(steps_of(edges, len(bloch)), [*angles, 0, *turns.ravel()], strict=True))
