"""Named random streams."""

import numpy as np

from ketsmith.files import digest


def stream(*name: str | int) -> np.random.Generator:
    """The generator that belongs to `name`, whatever else was drawn before."""
    return np.random.default_rng(int(digest(name), 16))
