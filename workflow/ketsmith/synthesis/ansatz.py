"""Fit the one-qubit gates of many CNOT layouts at once, by Levenberg–Marquardt.

The gates fill the slots between CZs. Each is corrected by small X and Y rotations just before it.
A Z rotation would pass back through the CZ, so these reach everything, and no angles can lock up.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.simulator import PAULI
from ketsmith.quantum.vectors import haar_states, qubit_count
from ketsmith.synthesis.cuts import across
from ketsmith.synthesis.operations import CZ_DIAGONAL, kron
from ketsmith.synthesis.slots import Slots

MAX_ITERATIONS = 400
# A fit is given up once PATIENCE iterations have not cut its error by this share.
PATIENCE, PROGRESS = 6, 0.03
POLISHED = 1e-26
_XY = -0.5j * np.array([PAULI["x"], PAULI["y"]])
_KICKS = np.array([np.kron(m, np.eye(2)) for m in _XY] + [np.kron(np.eye(2), m) for m in _XY])


class Fit(NamedTuple):
    slots: Slots  # between CZs
    error: float


@cache
def _orders(qubits: int) -> np.ndarray:
    """[a, b] lists the amplitudes so that qubits a and b are the two leading bits."""
    index = np.arange(2**qubits)
    pairs = [[(b, a) for b in range(qubits)] for a in range(qubits)]
    return np.array(
        [[index if a == b else across(index, (b, a)).ravel() for b, a in row] for row in pairs]
    )


def shuffles_of(layouts: np.ndarray, qubits: int) -> np.ndarray:
    """[fit, step]: from the order of one pair to that of the next, and at last back to Qiskit's."""
    natural = np.broadcast_to(np.arange(2**qubits), (len(layouts), 1, 2**qubits))
    orders = np.concatenate(
        [natural, _orders(qubits)[layouts[..., 0], layouts[..., 1]], natural], 1
    )
    return np.take_along_axis(np.argsort(orders[:, :-1]), orders[:, 1:], axis=2)


def normal_equations(
    columns: np.ndarray,
    blocks: np.ndarray,
    slopes: np.ndarray,
    shuffles: np.ndarray,
    target: np.ndarray,
) -> np.ndarray:
    """Bordered by the error, for the part of each fit's state that is orthogonal to the target.

    `columns[fit, amplitude]` is the state before the first CZ, and then its derivative by each
    angle so far. `blocks[fit, step]` is a CZ with the two gates after it, and `slopes[fit, step]`
    stacks that matrix's derivatives. One row of `shuffles` may serve all fits.
    """
    fits, size = columns.shape[:2]
    rows = shuffles + size * np.arange(fits)[:, None, None]
    for step in range(blocks.shape[1]):
        columns = columns.reshape(fits * size, -1).take(rows[:, step], axis=0)
        new = (slopes[:, step] @ columns[:, :, 0].reshape(fits, 4, -1)).reshape(fits, -1, size)
        old = (blocks[:, step] @ columns.reshape(fits, 4, -1)).reshape(columns.shape)
        columns = np.concatenate([old, new.mT], axis=2)
    columns = columns.reshape(fits * size, -1).take(rows[:, -1], axis=0)
    columns -= target[:, None] * (target.conj() @ columns)[:, None]
    if np.iscomplexobj(columns):
        columns = np.concatenate([columns.real, columns.imag], axis=1)
    return columns.mT @ columns


def _linearised(gates: np.ndarray, shuffles: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The normal equations in the small rotations."""
    fits, qubits = len(gates), qubit_count(target)
    first = np.repeat(gates[:, :qubits, :, :1], 1 + 2 * qubits, axis=3)
    for qubit in range(qubits):
        first[:, qubit, :, 1 + 2 * qubit : 3 + 2 * qubit] = gates[:, qubit] @ _XY[:, :, 0].T
    columns = first[:, 0]
    for qubit in range(1, qubits):
        columns = (first[:, qubit, :, None] * columns[:, None]).reshape(fits, -1, first.shape[-1])
    pairs = kron(gates[:, qubits::2], gates[:, qubits + 1 :: 2])
    kicked = (pairs[:, :, None] @ (_KICKS * CZ_DIAGONAL)).reshape(fits, -1, 16, 4)
    return normal_equations(columns, pairs * CZ_DIAGONAL, kicked, shuffles, target)


def _special_unitaries(zero: np.ndarray, one: np.ndarray) -> np.ndarray:
    return np.stack([zero, -one.conj(), one, zero.conj()], axis=-1).reshape(*zero.shape, 2, 2)


def _nudged(gates: np.ndarray, step: np.ndarray) -> np.ndarray:
    turn = step[:, 1::2] / 2 - 0.5j * step[:, ::2]
    return gates @ _special_unitaries(np.cos(np.abs(turn)), np.sinc(np.abs(turn) / np.pi) * turn)


def random_gates(layouts: np.ndarray, qubits: int, rng: np.random.Generator) -> np.ndarray:
    slots = qubits + 2 * layouts.shape[1]
    columns = haar_states(len(layouts) * slots, 1, rng).reshape(-1, slots, 2)
    return _special_unitaries(columns[..., 0], columns[..., 1])


def fit_layouts(
    target: np.ndarray,
    layouts: np.ndarray,
    gates: np.ndarray,
    goal: float,
    expired: Callable[[], bool] = bool,
) -> list[Fit]:
    """Each layout's fit, best first. Once one reaches infidelity `goal`, only that one goes on."""
    shuffles, gates = shuffles_of(layouts, qubit_count(target)), gates.copy()
    active = np.arange(len(layouts))
    normal, damping = _linearised(gates, shuffles, target), np.full(len(layouts), 0.1)
    errors, identity = [normal[:, 0, 0].copy()], np.eye(normal.shape[1] - 1)
    while len(active) and len(errors) < MAX_ITERATIONS and not expired():
        system = normal[active, 1:, 1:] + damping[active, None, None] * identity
        trial = _nudged(gates[active], -np.linalg.solve(system, normal[active, 1:, :1])[..., 0])
        trial_normal = _linearised(trial, shuffles[active], target)
        better = trial_normal[:, 0, 0] < normal[active, 0, 0]
        gates[active[better]], normal[active[better]] = trial[better], trial_normal[better]
        damping[active] = np.clip(damping[active] * np.where(better, 0.3, 4), 1e-13, 1e3)
        errors.append(error := normal[:, 0, 0].copy())
        if error.min() <= goal:
            active = active[active == error.argmin()]
        active = active[error[active] > POLISHED]
        if len(errors) > PATIENCE:
            active = active[error[active] < (1 - PROGRESS) * errors[-1 - PATIENCE][active]]
    best_first = np.argsort(errors[-1], kind="stable")
    return [Fit(Slots(gates[i], layouts[i]), float(errors[-1][i])) for i in best_first]
