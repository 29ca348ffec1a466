"""The few terms that carry most of a vector."""

import numpy as np

from ketsmith.quantum.vectors import normalised, qubit_count
from ketsmith.states.kinds import SparseState
from ketsmith.states.limits import MAX_TERMS

DUST = 1e-12  # of the weight


def largest_terms(state: np.ndarray | SparseState) -> tuple[SparseState, float]:
    """At most half of a vector's terms, and the weight of those left out."""
    if isinstance(state, SparseState):
        return state, 0.0
    weights = np.abs(state) ** 2
    order = np.argsort(weights, kind="stable")
    left_out = np.cumsum(weights[order])
    count = min(int(np.sum(left_out > DUST)), MAX_TERMS, len(state) // 2)
    kept = np.sort(order[-count:])
    terms = SparseState(qubit_count(state), tuple(kept.tolist()), normalised(state[kept]))
    return terms, float(left_out[-count - 1])
