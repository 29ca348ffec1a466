"""How many CNOTs a state needs for certain."""

import numpy as np

from ketsmith.states.kinds import Dicke, SparseState, Stabilisers, State, as_dense, qubits_of
from ketsmith.synthesis.cuts import crossings_needed, linked_groups, links, lower_bound
from ketsmith.synthesis.methods import stabiliser
from ketsmith.synthesis.recognition.stabiliser import nearby_stabilisers
from ketsmith.synthesis.task import ANY_STATE_UP_TO, EXACT

EVERY_CUT_UP_TO = 8  # qubits


def proven_bound(state: State, error: float) -> int:
    """Entangling a group takes a tree of CNOTs, and each CNOT at most doubles a Schmidt rank."""
    qubits = qubits_of(state)
    if isinstance(state, Stabilisers):  # a product across any entangled cut loses half
        return stabiliser.lower_bound(state) if error < 0.49 else 0
    if isinstance(state, Dicke) and qubits > EVERY_CUT_UP_TO:
        return qubits - 1 if 0 < state.ones < qubits and error < 0.5 / qubits else 0
    if isinstance(state, np.ndarray) or qubits <= ANY_STATE_UP_TO:
        vector = as_dense(state)
        trees = qubits - len(linked_groups(links(vector), error))
        if 1 < qubits <= EVERY_CUT_UP_TO:
            return max(trees, lower_bound(crossings_needed(vector, error), qubits))
        return trees
    near = nearby_stabilisers(state) if isinstance(state, SparseState) else None
    return proven_bound(near[0], error) if near and near[1] <= EXACT else 0
