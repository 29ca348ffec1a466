"""Use up the free angles of a circuit that a numerical search found.

Several refits run side by side, with their CNOTs turned in different ways. The one that reads best
and is no further from the target wins. A real target is tried with RY gates alone first.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.vectors import qubit_count
from ketsmith.synthesis.operations import Operations, cnots, infidelity, made_by
from ketsmith.synthesis.readable.euler import ARBITRARY, as_angles, from_angles, kinds_of
from ketsmith.synthesis.readable.fitting import Fitter
from ketsmith.synthesis.readable.flips import WITHIN, Priced, with_best_flips
from ketsmith.synthesis.readable.multiples import rounded_to
from ketsmith.synthesis.readable.slots import Slots, as_slots
from ketsmith.synthesis.readable.spelling import HALF, Vocabulary

MOST_QUBITS, MOST_CNOTS = 10, 40
MOST_LOST = 1e-14  # of fidelity
# The work of one step of one fit is its amplitudes, times its angles, times its CNOTs.
MOST_WORK, BATCH_WORK, PINNING_WORK = 1_500_000, 250_000, 4_000_000
SMALL_QUBITS, SMALL_BATCH_WORK = 4, 25_000  # where the search itself is quick
MOST_FITS, REAL_BATCHES, FINALISTS, MOST_PINNINGS = 16, 2, 3, 20
DRAWING_STEPS, POLISHING_STEPS, PINNING_STEPS = 17, 3, 8
NOISE = 3.0  # on the start of the last fit of a full batch; the first starts from the given angles


class Refit(NamedTuple):
    """One batch of fits of a circuit's angles."""

    slots: Slots
    goal: np.ndarray  # real, if the gates are RY alone
    allowed: float  # the infidelity with it
    expired: Callable[[], bool]

    @property
    def real(self) -> bool:
        return np.isrealobj(self.goal)

    @property
    def work(self) -> int:
        angles = len(self.slots.matrices) * (1 if self.real else 3)
        return len(self.goal) * angles * len(self.slots.pairs)

    @property
    def fits(self) -> int:
        batch_work = SMALL_BATCH_WORK if self.slots.qubits <= SMALL_QUBITS else BATCH_WORK
        return int(np.clip(batch_work // self.work, 1, MOST_FITS))

    @property
    def steps(self) -> int:
        patient = self.slots.qubits > SMALL_QUBITS and self.work <= MOST_WORK / 2
        return DRAWING_STEPS * (3 if patient else 1)

    def starts(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The CNOTs that each fit turns, and its angles. A new qubit comes in as a target."""
        slots, fresh = self.slots, self.slots.before < self.slots.qubits
        turned = rng.integers(2, size=(self.fits, len(slots.pairs)))
        turned = np.where(fresh[:, 0] == fresh[:, 1], turned, fresh[:, 0])
        if self.real:
            return turned, rng.uniform(-np.pi, np.pi, (self.fits, len(slots.matrices), 1))
        angles = as_angles(slots.reframed(slots.reframed(slots.matrices), turned), WITHIN)
        noise = NOISE * (np.arange(self.fits) / MOST_FITS)[:, None, None] ** 2
        return turned, angles + noise * rng.normal(size=angles.shape)

    def plainest(self, fitter: Fitter, angles: np.ndarray) -> np.ndarray:
        """The fits that are close enough, in order."""
        kinds = kinds_of(angles, WITHIN)
        clutter = np.sum(~np.isin(kinds, (0, HALF)) + 3 * (kinds == ARBITRARY), axis=(1, 2))
        ranked = np.argsort(clutter, kind="stable")
        return ranked[fitter.errors(angles)[ranked] <= self.allowed]

    def used_up(self, turned: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Slide any angle that is still free to a multiple of π/4, the shortest way first."""
        fitter, tried = Fitter(self.slots, turned[None], self.goal), np.zeros(angles.size, bool)
        for _ in range(min(MOST_PINNINGS, PINNING_WORK // (self.work * self.fits))):
            freedoms = fitter.freedoms(angles)
            shares = np.sum(freedoms**2, axis=0)
            free = np.flatnonzero((shares > 1e-6) & ~tried)
            if not len(free) or self.expired():
                break
            gaps = (rounded_to(np.pi / 4, angles, np.inf) - angles).ravel()[free]
            slides = (gaps / shares[free])[:, None] * freedoms[:, free].T @ freedoms
            chosen = np.argsort(np.linalg.norm(slides, axis=1), kind="stable")[: self.fits]
            trials = angles + slides[chosen].reshape(-1, *angles.shape)
            trials = fitter.pinned(trials, PINNING_STEPS)
            if len(ranked := self.plainest(fitter, trials)):
                angles = trials[ranked[0]]
            else:
                tried[free[chosen]] = True
        return angles

    def finalists(self, rng: np.random.Generator) -> Iterator[Priced]:
        turned, angles = self.starts(rng)
        fitter = Fitter(self.slots, turned, self.goal)
        angles = fitter.pinned(fitter.drawn(angles, self.steps, self.expired), POLISHING_STEPS)
        ranked = self.plainest(fitter, angles)[:FINALISTS]
        arbitrary = np.sum(kinds_of(angles[ranked], WITHIN) == ARBITRARY, axis=(1, 2))
        for fit in ranked[arbitrary <= arbitrary[:1]]:
            plain = self.used_up(turned[fit], angles[fit])
            between_czs = self.slots.reframed(from_angles(plain), turned[fit])
            yield with_best_flips(self.slots, between_czs, Vocabulary(real=self.real))


def with_plain_angles(
    operations: Operations, target: np.ndarray, expired: Callable[[], bool]
) -> Operations:
    """CNOTs on the same pairs, and as good a fidelity. Large circuits come back as they are."""
    qubits = qubit_count(target)
    if qubits > MOST_QUBITS or not 0 < cnots(operations) <= MOST_CNOTS or expired():
        return operations
    slots = as_slots(operations, qubits)
    allowed = infidelity(operations, target) + MOST_LOST
    upright = target * np.exp(-1j * np.angle(target[np.abs(target).argmax()]))
    made = made_by(operations, qubits)
    # A fit is slow if it cannot reach the target. The circuit's own state is the last resort.
    refits = [Refit(slots, upright, allowed, expired), Refit(slots, made, MOST_LOST, expired)]
    if np.linalg.norm(upright.imag) ** 2 < MOST_LOST:
        refits = [Refit(slots, upright.real, allowed, expired)] * REAL_BATCHES + refits

    rng = np.random.default_rng(0)
    options = [with_best_flips(slots, slots.reframed(slots.matrices), Vocabulary())]
    for refit in refits:
        if len(options) == 1 and refit.work <= MOST_WORK and not expired():
            options += (
                option
                for option in refit.finalists(rng)
                if infidelity(option.operations, target) <= allowed
            )
    return min(options, key=lambda option: option.price).operations
