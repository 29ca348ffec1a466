"""Where on a device a state should go."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import rustworkx
from qiskit import QuantumCircuit, transpile
from qiskit.providers import BackendV2
from qiskit.transpiler import CouplingMap, Target

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import SparseState, Stabilisers, State, qubits_of
from ketsmith.synthesis.coupling import Edge, Edges, as_graph, components, within
from ketsmith.synthesis.factors import entangled_groups, factors
from ketsmith.synthesis.problem import EXACT, Amplitudes
from ketsmith.synthesis.stabiliser_states import groups, nearby_stabilisers

STEPS_WALKED, FEWEST_WALKS = 20_000, 20
EMBEDDINGS_TRIED, EMBEDDING_STEPS = 200, 10**6
BROKEN = 0.5  # an error rate; providers report 1 for a link that is out of order
Errors = dict[Edge, float]


class Placement(NamedTuple):
    physical: list[int]  # where each of the state's qubits goes
    edges: Edges  # the device's, between the state's qubits


def device_of(coupling: Any, qubits: int) -> Target | CouplingMap | None:
    """None if `coupling` only lists pairs of the state's own qubits."""
    if isinstance(coupling, BackendV2):
        coupling = coupling.target
    if isinstance(coupling, Target):
        if coupling.num_qubits is not None and coupling.num_qubits < qubits:
            raise KetsmithError(
                f"the state has {qubits} qubits, and the device only {coupling.num_qubits}."
            )
        return coupling
    return coupling if isinstance(coupling, CouplingMap) and coupling.size() > qubits else None


def link_errors(device: Target | CouplingMap) -> Errors | None:
    """The error rate of each working link's best gate. None if any pair may be joined."""
    coupling = device.build_coupling_map() if isinstance(device, Target) else device
    if coupling is None:
        return None
    errors: Errors = {}
    for link in coupling.get_edges():
        rates = [0.0]
        if isinstance(device, Target):
            known = (device[name].get(link) for name in device.operation_names_for_qargs(link))
            rates = [facts.error for facts in known if facts and facts.error is not None] or rates
        edge = (min(link), max(link))
        errors[edge] = min(*rates, errors.get(edge, 1))
    return {edge: error for edge, error in sorted(errors.items()) if error < BROKEN}


def _neighbours(errors: Errors) -> dict[int, dict[int, float]]:
    neighbours: dict[int, dict[int, float]] = {}
    for (a, b), error in errors.items():
        neighbours.setdefault(a, {})[b] = neighbours.setdefault(b, {})[a] = error
    return neighbours


class Walk(NamedTuple):
    error: float
    visited: int  # a bit for each qubit
    end: int
    before: "Walk | None" = None


def _quietest_path(errors: Errors, qubits: int) -> list[int] | None:
    neighbours, kept = _neighbours(errors), max(FEWEST_WALKS, STEPS_WALKED // qubits)
    walks = [Walk(0, 1 << start, start) for start in neighbours]
    for _ in range(qubits - 1):
        # One walk for each last link, so that they do not all run into the same dead end.
        by_link: dict[Edge, Walk] = {}
        for walk in walks:
            for step, error in neighbours[walk.end].items():
                if not walk.visited >> step & 1:
                    longer = Walk(walk.error + error, walk.visited | 1 << step, step, walk)
                    by_link.setdefault((walk.end, step), longer)
        walks = sorted(by_link.values(), key=lambda walk: walk.error)[:kept]
    path, last = [], walks[0] if walks else None
    while last is not None:
        path.append(last.end)
        last = last.before
    return path[::-1] or None


def _compact_region(errors: Errors, qubits: int) -> list[int]:
    """The qubits nearest to the best centre, ordered so that neighbours are often coupled."""
    size, neighbours = 1 + max(map(max, errors), default=0), _neighbours(errors)
    usable = [q for part in components(size, errors) if len(part) >= qubits for q in part]
    if not usable:
        raise KetsmithError(f"the device has no {qubits} qubits that working links connect.")
    distances = rustworkx.distance_matrix(as_graph(size, errors), null_value=np.inf)
    np.fill_diagonal(distances, 0)
    centre = min(usable, key=lambda qubit: np.sort(distances[qubit])[:qubits].sum())
    chosen = np.argsort(distances[centre], kind="stable")[:qubits].tolist()
    order, pending = [], [chosen[-1]]
    while pending:
        if (qubit := pending.pop()) not in order:
            order.append(qubit)
            pending += [other for other in neighbours[qubit] if other in chosen]
    return order


def _embedding(errors: Errors, qubits: int, wished: Edges) -> list[int] | None:
    device = as_graph(1 + max(map(max, errors), default=0), errors)
    mappings = rustworkx.vf2_mapping(
        device,
        as_graph(qubits, wished),
        subgraph=True,
        induced=False,
        id_order=False,
        call_limit=EMBEDDING_STEPS,
    )
    found = [sorted(m, key=m.__getitem__) for m in islice(mappings, EMBEDDINGS_TRIED)]

    def noise(physical: list[int]) -> float:
        ends = ((physical[a], physical[b]) for a, b in wished)
        return sum(errors[min(link), max(link)] for link in ends)

    return min(found, key=noise, default=None)


def _own_graph(state: State) -> Edges:
    """The edges of a graph state."""
    if isinstance(state, Amplitudes) and (near := nearby_stabilisers(state)):
        state = near[0] if near[1] <= EXACT else state
    if isinstance(state, Stabilisers) and (state.x == np.eye(state.qubits)).all():
        return tuple((a, b) for a, b in np.argwhere(np.triu(state.z, 1)).tolist())
    return ()


def _entangled(state: State) -> list[list[int]]:
    if isinstance(state, np.ndarray):
        return entangled_groups(state)[0]
    if isinstance(state, SparseState):
        return [qubits for qubits, _ in factors(state)]
    return groups(state) if isinstance(state, Stabilisers) else [[*range(state.qubits)]]


def placement(errors: Errors, state: State, shallow: bool) -> Placement:
    """On the state's own graph if the device has it, else on a line, else in a compact region."""
    qubits, entangled = qubits_of(state), _entangled(state)
    physical = list(range(qubits)) if len(entangled) == qubits else None
    if physical is None and (graph := _own_graph(state)):
        physical = _embedding(errors, qubits, graph)
    if physical is None:
        places = None if shallow else _quietest_path(errors, qubits)
        places = places or _compact_region(errors, qubits)
        # Entangled qubits go side by side.
        physical = [
            places[k] for k in np.argsort([qubit for group in entangled for qubit in group])
        ]
    return Placement(physical, within(errors, physical))


def on_device(
    circuit: QuantumCircuit, device: Target | CouplingMap, physical: list[int]
) -> QuantumCircuit:
    """As wide as the device, with a `layout`, and for a `Target` in its own gates."""
    fixed = {"initial_layout": physical, "routing_method": "none", "seed_transpiler": 0}
    if isinstance(device, Target):
        return transpile(circuit, target=device, optimization_level=1, **fixed)
    links = device.get_edges()
    both_ways = CouplingMap([*links, *((b, a) for a, b in links)])
    return transpile(circuit, coupling_map=both_ways, optimization_level=0, **fixed)


def off_device(circuit: QuantumCircuit, physical: list[int]) -> QuantumCircuit:
    """The same gates on the state's own qubits, for checking."""
    narrow = QuantumCircuit(len(physical), global_phase=circuit.global_phase)
    own = {
        circuit.qubits[place]: qubit for place, qubit in zip(physical, narrow.qubits, strict=True)
    }
    for step in circuit.data:
        narrow._append(step.replace(qubits=[own[qubit] for qubit in step.qubits]))
    return narrow
