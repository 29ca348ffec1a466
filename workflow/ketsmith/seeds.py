"""Named random streams."""

import hashlib
import json

import numpy as np


def stream(*name: str | int) -> np.random.Generator:
    """The generator that belongs to `name`, whatever else was drawn before."""
    # Not files.digest: an edit there counts as no change to any result.
    seed = hashlib.sha256(json.dumps(name).encode()).hexdigest()[:20]
    return np.random.default_rng(int(seed, 16))
