"""Fit a draft's angles by BFGS, starting from the curvature that earlier fits have learnt."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv, dsyr2

from ketsmith.synthesis.methods.growth.contraction import Bonds, Contraction, staircase
from ketsmith.synthesis.methods.growth.draft import Draft

# A fit ends once PATIENCE iterations have not cut its loss by the share PROGRESS.
PATIENCE, PROGRESS, MAX_ITERATIONS = 8, 0.003, 400
ROUNDING = 1e-14
LONGEST_STEP, HALVINGS = 1.0, 8


class Fitted(NamedTuple):
    draft: Draft
    loss: float  # minus the logarithm of the fidelity
    work: float


def fitted(draft: Draft, target: Bonds, expired: Callable[[], bool]) -> Fitted:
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
