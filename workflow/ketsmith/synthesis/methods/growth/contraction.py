"""A draft's overlap with the target, without ever holding all the qubits, and its angles' fit.

A qubit is opened just before its first CZ, and folded into the target's bond after its last. So a
shallow circuit on 20 qubits costs no more than a deep one on 10. The tensor in hand is indexed by
the open qubits, highest first, and then by the bond.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv, dsyr2

from ketsmith.quantum.vectors import qubit_count
from ketsmith.synthesis.methods.growth.draft import Draft, Pair
from ketsmith.synthesis.operations import CZ_DIAGONAL, kron

# Work is counted in units of about a microsecond.
WORK_FOR_A_STEP, WORK_FOR_AN_ENTRY, WORK_FOR_THE_GATES = 9, 0.005, 120
# A fit ends once PATIENCE iterations have not cut its loss by the share PROGRESS.
PATIENCE, PROGRESS, MAX_ITERATIONS = 8, 0.003, 400
ROUNDING = 1e-14
LONGEST_STEP, HALVINGS = 1.0, 8


class Bonds(NamedTuple):
    """A state as a matrix product: from the lowest qubit on, each is folded into a bond."""

    folds: list[np.ndarray]  # for each qubit an isometry [its value × the bond before, bond after]
    error: float  # the infidelity of the state that they describe

    @property
    def sizes(self) -> list[int]:
        return [fold.shape[1] for fold in self.folds]


def bonds_of(state: np.ndarray, error: float, largest: int) -> Bonds:
    """Bonds that lose at most `error` in all, unless one would have to exceed `largest`."""
    qubits, rest, folds = qubit_count(state), state.reshape(-1, 1), []
    for _ in range(qubits):
        rest = rest.reshape(len(rest) // 2, -1)
        weights, axes = np.linalg.eigh(rest.conj().T @ rest)
        needed = int(np.sum(np.cumsum(weights) > error / qubits))
        folds.append(
            np.ascontiguousarray(axes[:, ::-1][:, : np.clip(needed, 1, min(largest, len(rest)))])
        )
        rest = rest @ folds[-1]
    return Bonds(folds, max(0.0, 1 - float(np.linalg.norm(rest)) ** 2))


class Step(NamedTuple):
    kind: Literal["open", "block", "fold"]
    number: int  # of the qubit, or of the block
    lowest: int  # afterwards, the qubits from this one up to `highest` are open
    highest: int
    shape: tuple[int, ...] = ()  # of a block's tensor: above, between and below its pair


def staircase(pairs: Sequence[Pair], qubits: int) -> list[int]:
    """The CZs in an order that is done with each qubit as early as can be."""
    order: list[int] = []
    waiting = list(range(len(pairs)))
    for qubit in range(qubits):
        cone, due = {qubit}, set()
        for step in reversed(waiting):
            if not cone.isdisjoint(pairs[step]):
                cone.update(pairs[step])
                due.add(step)
        order += [step for step in waiting if step in due]
        waiting = [step for step in waiting if step not in due]
    return order


def blocks_of(pairs: Sequence[Pair]) -> list[list[int]]:
    """Two CZs in a row on one pair are applied as one matrix."""
    blocks: list[list[int]] = []
    for step, pair in enumerate(pairs):
        if step and pairs[step - 1] == pair and len(blocks[-1]) == 1:
            blocks[-1].append(step)
        else:
            blocks.append([step])
    return blocks


def by_pair(tensor: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """[batch, value of the pair, rest]. Only neighbours with much below them need no copy."""
    above, between, below = shape
    if between == 1 and (below >= 32 or above <= 4):
        return tensor.reshape(above, 4, below)
    return tensor.reshape(above, 2, between, 2, below).transpose(1, 3, 0, 2, 4).reshape(1, 4, -1)


def _from_pair(tensor: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    above, between, below = shape
    if between == 1 and len(tensor) == above:
        return tensor
    return tensor.reshape(2, 2, above, between, below).transpose(2, 0, 3, 1, 4).ravel()


class Pass(NamedTuple):
    """One way there and back. An environment, multiplied by its gate and summed, is the overlap."""

    overlap: complex
    of_slots: np.ndarray  # environments [slot, 2, 2]
    of_steps: np.ndarray  # [CZ, 4, 4], of a CZ together with the two gates after it
    of_blocks: np.ndarray  # [block, 4, 4]
    made: list[np.ndarray]  # after each step, what the circuit has made
    awaited: list[np.ndarray]  # and what the rest of it takes to the target


class Contraction:
    """For drafts with the same pairs. A `margin` keeps that many more qubits open on each side."""

    def __init__(self, draft: Draft, target: Bonds, margin: int = 0) -> None:
        self.qubits, self.target, self.blocks = draft.qubits, target, blocks_of(draft.pairs)
        self.pairs = [draft.pairs[block[0]] for block in self.blocks]
        self.firsts = np.array([block[0] for block in self.blocks], dtype=int)
        self.seconds = np.array([b[1] if b[1:] else -1 for b in self.blocks], dtype=int)
        self.bonds = [1, *target.sizes]
        self.steps = self._steps(margin)
        sizes = [2 ** (s.highest + 1 - s.lowest) * self.bonds[s.lowest] for s in self.steps]
        self.widest = max(sizes)
        entries = sum(sizes) * (1 if draft.is_real else 3)
        self.work = WORK_FOR_THE_GATES + WORK_FOR_A_STEP * len(sizes) + WORK_FOR_AN_ENTRY * entries

    def shape(self, pair: Pair, lowest: int, highest: int) -> tuple[int, int, int]:
        high, low = pair
        return (
            2 ** (highest - high),
            2 ** (high - low - 1),
            2 ** (low - lowest) * self.bonds[lowest],
        )

    def _steps(self, margin: int) -> list[Step]:
        steps: list[Step] = []
        lowest, highest = 0, -1

        def open_up_to(qubit: int) -> None:
            nonlocal highest
            while highest < min(qubit + margin, self.qubits - 1):
                highest += 1
                steps.append(Step("open", highest, lowest, highest))

        def fold_below(qubit: int) -> None:
            nonlocal lowest
            while lowest < qubit:
                open_up_to(lowest)
                lowest += 1
                steps.append(Step("fold", lowest - 1, lowest, highest))

        still_needed = np.minimum.accumulate([low for _, low in reversed(self.pairs)])[::-1]
        for index, pair in enumerate(self.pairs):
            fold_below(still_needed[index] - margin)
            open_up_to(pair[0])
            steps.append(Step("block", index, lowest, highest, self.shape(pair, lowest, highest)))
        fold_below(self.qubits)
        return steps

    def run(self, gates: np.ndarray, keep: bool = False) -> Pass:
        qubits, folds = self.qubits, self.target.folds
        high, low = gates[qubits::2], gates[qubits + 1 :: 2]
        single = np.concatenate([kron(high, low) * CZ_DIAGONAL, np.eye(4)[None]])
        first, second = single[self.firsts], single[self.seconds]
        blocks = second @ first

        tensor, inputs, made = np.ones(1, gates.dtype), [], []
        for kind, index, _, _, shape in self.steps:
            if kind == "block":
                inputs.append(tensor := by_pair(tensor, shape))
                tensor = _from_pair(blocks[index] @ tensor, shape)
            elif kind == "open":
                inputs.append(tensor := tensor.ravel())
                tensor = gates[index, :, :1] * tensor
            else:
                tensor = tensor.reshape(-1, len(folds[index])) @ folds[index]
            if keep:
                made.append(tensor)

        overlap, tensor, awaited = tensor.item(), np.ones(1, gates.dtype), []
        of_slots, of_blocks = np.zeros_like(gates), np.empty_like(blocks)
        for kind, index, _, _, shape in reversed(self.steps):
            if keep:
                awaited.append(tensor)
            if kind == "block":
                tensor = by_pair(tensor, shape)
                parts = tensor @ inputs.pop().mT
                of_blocks[index] = parts if len(parts) == 1 else parts.sum(axis=0)
                tensor = _from_pair(blocks[index].T @ tensor, shape)
            elif kind == "open":
                tensor = tensor.reshape(2, -1)
                of_slots[index, :, 0] = tensor @ inputs.pop()
                tensor = gates[index, :, 0] @ tensor
            else:
                tensor = tensor.reshape(-1, folds[index].shape[1]) @ folds[index].T

        of_single = np.empty_like(single)
        of_single[self.seconds] = of_blocks @ first.mT
        of_single[self.firsts] = second.mT @ of_blocks
        both = (of_single[:-1] * CZ_DIAGONAL).reshape(-1, 2, 2, 2, 2)
        of_slots[qubits::2] = np.einsum("kabcd,kbd->kac", both, low)
        of_slots[qubits + 1 :: 2] = np.einsum("kabcd,kac->kbd", both, high)
        return Pass(overlap, of_slots, of_single[:-1], of_blocks, made, awaited[::-1])


class Fitted(NamedTuple):
    draft: Draft
    loss: float  # minus the logarithm of the fidelity
    work: float


def fitted(draft: Draft, target: Bonds, expired: Callable[[], bool]) -> Fitted:
    """By BFGS, starting from the curvature that earlier fits have learnt."""
    draft = draft.rearranged(staircase(draft.pairs, draft.qubits))
    contraction, evaluations = Contraction(draft, target), 0

    def loss_and_slope(angles: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal evaluations
        evaluations += 1
        gates, slopes = draft.gates_and_slopes(angles.reshape(draft.angles.shape))
        overlap, of_slots, *_ = contraction.run(gates)
        overlap = overlap or 1e-100
        slope = np.einsum("sdab,sab->sd", slopes, of_slots) / overlap
        return -2 * float(np.log(abs(overlap))), -2 * slope.real.ravel()

    # BLAS keeps only the upper triangle up to date.
    angles, inverse = draft.angles.ravel(), np.array(draft.inverse_curvature, order="F")
    loss, slope = loss_and_slope(angles)
    losses = [loss]
    while loss > ROUNDING and len(losses) < MAX_ITERATIONS and not expired():
        step = dsymv(-1, inverse, slope)
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        for _ in range(HALVINGS):
            new_loss, new_slope = loss_and_slope(angles + step)
            if new_loss < loss + 1e-4 * (step @ slope):
                break
            step *= 0.3
        else:
            break
        change = new_slope - slope
        if (bend := step @ change) > 0:
            image = dsymv(1 / bend, inverse, change)
            partner = (1 + change @ image) / (2 * bend) * step - image
            inverse = dsyr2(1, step, partner, a=inverse, overwrite_a=True)
        angles, loss, slope = angles + step, new_loss, new_slope
        losses.append(loss)
        if len(losses) > PATIENCE and loss > (1 - PROGRESS) * losses[-1 - PATIENCE]:
            break
    inverse = np.triu(inverse) + np.triu(inverse, 1).T
    draft = replace(draft, angles=angles.reshape(draft.angles.shape), inverse_curvature=inverse)
    return Fitted(draft, max(loss, 0), evaluations * contraction.work)
