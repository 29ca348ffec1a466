"""Where on a device a state should go."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import rustworkx
from qiskit import QuantumCircuit
from qiskit.circuit import Measure
from qiskit.circuit.library import CXGate, XGate
from qiskit.converters import circuit_to_dag
from qiskit.transpiler import InstructionProperties, Target
from qiskit.transpiler.passes import VF2PostLayout

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import SparseState, Stabilisers, State, qubits_of
from ketsmith.synthesis.coupling import Edge, Edges, as_graph, components, within
from ketsmith.synthesis.devices import Chip
from ketsmith.synthesis.factors import entangled_groups, factors
from ketsmith.synthesis.problem import EXACT, Amplitudes
from ketsmith.synthesis.stabiliser_states import groups, nearby_stabilisers

STEPS_WALKED, FEWEST_WALKS = 20_000, 20
EMBEDDING_STEPS, MOST_CORES = 10**6, 100
WORST = 0.99  # error rate; a certain failure would make all layouts that have one alike
Errors = dict[Edge, float]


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


def embedding(
    chip: Chip, qubits: int, wished: Edges, steps: int = EMBEDDING_STEPS
) -> list[int] | None:
    """Some place where the device has these links."""
    mappings = rustworkx.vf2_mapping(
        as_graph(chip.size, chip.edges),
        as_graph(qubits, wished),
        subgraph=True,
        induced=False,
        id_order=False,
        call_limit=steps,
    )
    return next((sorted(m, key=m.__getitem__) for m in mappings), None)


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


def _weights(chip: Chip) -> Errors:
    """Each link bears half the noise of its ends, so a line bears about all of its qubits'."""
    return {link: rate + sum(map(chip.noise, link)) / 2 for link, rate in chip.errors.items()}


def first_placement(chip: Chip, state: State, shallow: bool) -> list[int]:
    """Where each qubit goes, before there is a circuit: on the state's own graph if the device has
    it, else on a line, else in a compact region."""
    qubits, entangled = qubits_of(state), _entangled(state)
    if chip.links is None or len(entangled) == qubits:
        return sorted(sorted(range(chip.size), key=chip.noise)[:qubits])
    if (graph := _own_graph(state)) and (physical := embedding(chip, qubits, graph)):
        return physical
    places = None if shallow else _quietest_path(_weights(chip), qubits)
    places = places or _compact_region(chip.errors, qubits)
    # Entangled qubits go side by side.
    return [places[k] for k in np.argsort([qubit for group in entangled for qubit in group])]


def regions(chip: Chip, qubits: int) -> Iterator[list[int]]:
    """Connected sets of the device's qubits, each of another shape: a line, and then those nearest
    to a ring, to a part of that line, or to one qubit."""
    graph, line = as_graph(chip.size, chip.edges), _quietest_path(_weights(chip), qubits) or []
    distances = rustworkx.distance_matrix(graph, null_value=np.inf)
    np.fill_diagonal(distances, 0)
    rings = sorted(rustworkx.cycle_basis(graph), key=len)
    cores = [ring for ring in rings if len(ring) <= qubits]
    cores += [line[start:][: qubits * k // 4] for k in (2, 3, 1) for start in (0, 1)]
    cores += [[centre] for centre in np.argsort(np.sort(distances)[:, :qubits].sum(1), stable=True)]
    shapes = set()
    for core in filter(None, [line, *cores[:MOST_CORES]]):
        reach = distances[core].min(axis=0)
        region = np.argsort(reach, kind="stable")[:qubits].tolist()
        if np.isfinite(reach[region]).all():
            inside = rustworkx.distance_matrix(as_graph(qubits, within(chip.edges, region)))
            if (shape := np.sort(inside.sum(axis=1)).tobytes()) not in shapes:
                shapes.add(shape)
                yield region


def _facts(rate: float) -> InstructionProperties:
    return InstructionProperties(error=min(rate, WORST))


def quietest(chip: Chip, pairs: list[Edge], physical: list[int]) -> list[int]:
    """The place where CNOTs on `pairs`, the gates around them and a readout of every qubit are
    likeliest to succeed. `physical` is one that has their links."""
    if chip.links is None or not any([*chip.gates, *chip.readouts, *chip.errors.values()]):
        return physical
    target = Target(num_qubits=chip.size)
    for gate, rates in (XGate(), chip.gates), (Measure(), chip.readouts):
        target.add_instruction(gate, {(site,): _facts(rate) for site, rate in enumerate(rates)})
    links = {way: _facts(rate) for link, rate in chip.links for way in (link, link[::-1])}
    target.add_instruction(CXGate(), links)
    outline = QuantumCircuit(chip.size, len(physical))
    outline.x(physical)
    for one, other in pairs:
        outline.cx(physical[one], physical[other])
        outline.x([physical[one], physical[other]])
    outline.measure(physical, outline.clbits)
    search = VF2PostLayout(target, seed=-1, call_limit=EMBEDDING_STEPS, max_trials=0)
    search.run(circuit_to_dag(outline))
    better = search.property_set["post_layout"]
    return [better[outline.qubits[site]] for site in physical] if better else physical
