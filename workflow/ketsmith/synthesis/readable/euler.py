"""Euler angles, and which of them are simple multiples of π.

A one-qubit matrix is RZ(φ)·RY(θ)·RZ(λ) up to a phase. Matrices and angles come in stacks.
"""

from math import lcm

import numpy as np

DENOMINATORS = (*range(1, 13), 16, 32, 64, 128, 256)
_STEPS = lcm(*DENOMINATORS)

ARBITRARY = 8  # the kind of an angle that is not 0 to 7 eighths of a turn
KINDS = 9


def wrapped(angles: np.ndarray) -> np.ndarray:
    """Into (−π, π], with rounding errors around −π sent to π too."""
    return angles - 2 * np.pi * np.ceil(angles / (2 * np.pi) - 0.5 - 1e-9)


def as_fractions(angles: np.ndarray, within: float) -> tuple[np.ndarray, np.ndarray]:
    """Each angle over π in lowest terms. The denominator is 0 where no simple one is near."""
    steps = np.rint(angles * (_STEPS / np.pi)).astype(np.int64)
    near = np.abs(angles - steps * (np.pi / _STEPS)) <= within
    common = np.gcd(steps * near, _STEPS)
    return steps // common, _STEPS // common * (near & np.isin(_STEPS // common, DENOMINATORS))


def snapped(angles: np.ndarray, within: float) -> np.ndarray:
    """The very floats that text such as `3*pi/4` is read as, where one is near."""
    above, below = as_fractions(angles, within)
    return np.where(below, above * np.pi / np.maximum(below, 1), angles)


def rounded_to(step: float, angles: np.ndarray, within: float | np.ndarray) -> np.ndarray:
    """Only angles that are `within` of a multiple of `step` move."""
    nearest = np.rint(angles / step) * step
    return np.where(np.abs(angles - nearest) <= within, nearest, angles)


def from_angles(angles: np.ndarray) -> np.ndarray:
    """`angles` is [..., 3], or [..., 1] for an RY alone. The determinant is 1."""
    cos, sin = np.cos(angles[..., 0] / 2), np.sin(angles[..., 0] / 2)
    if angles.shape[-1] == 3:
        cos = cos * np.exp(0.5j * (angles[..., 1] + angles[..., 2]))
        sin = sin * np.exp(0.5j * (angles[..., 1] - angles[..., 2]))
    return np.stack([cos.conj(), -sin.conj(), sin, cos], axis=-1).reshape(*cos.shape, 2, 2)


def as_angles(matrices: np.ndarray, within: float) -> np.ndarray:
    """θ is from 0 to π. At either end only one phase counts, and φ is 0."""
    det = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] * matrices[..., 1, 0]
    row = matrices[..., 1, :] / np.sqrt(det + 0j)[..., None]
    sizes = np.abs(row)
    # The phase of a small entry is noisy, and matters as little.
    phases = rounded_to(np.pi / 2, np.angle(row), within / np.maximum(sizes, within))
    vanishes = sizes <= within
    sizes[vanishes] = 0
    phases = np.where(vanishes, -phases[..., ::-1], phases)
    sin, cos = phases[..., 0], phases[..., 1]
    return np.stack([2 * np.arctan2(sizes[..., 0], sizes[..., 1]), cos + sin, cos - sin], axis=-1)


def kinds_of(angles: np.ndarray, within: float) -> np.ndarray:
    """Each angle in eighths of a turn, or ARBITRARY."""
    eighths = angles * (4 / np.pi)
    nearest = np.rint(eighths)
    return np.where(np.abs(eighths - nearest) <= within, nearest.astype(int) & 7, ARBITRARY)
