"""GHZ states, in any basis: each layer of CNOTs copies the shared bit as widely as it can."""

from collections.abc import Iterator

import numpy as np
import rustworkx

from ketsmith.synthesis.methods.stabiliser.moves import Moves, merging
from ketsmith.synthesis.stabiliser_states import Graph, network

WORK_ON_ROOTS = 400_000
QUBITS_PER_STALE_LAYER = 150  # on a large coupling, one forest serves for several layers
Copies = list[tuple[int, int]]  # source and target, in the order of time


def _shared_paulis(graph: Graph) -> list[int] | None:
    """Those on which all qubits agree, if this connected graph is a star or complete."""
    degrees = graph.joined.sum(axis=1)
    if degrees.max() == graph.qubits - 1 and degrees.sum() == 2 * degrees.max():
        return np.where(np.arange(graph.qubits) == degrees.argmax(), graph.z, graph.x).tolist()
    return (graph.x ^ graph.z).tolist() if degrees.min() == graph.qubits - 1 else None


def _layers_needed(near: list[list[int]], reached: list[int]) -> dict[int, int]:
    """For each qubit still to reach, the layers for its branch of a breadth-first forest."""
    order, children = list(reached), {qubit: list[int]() for qubit in reached}
    for qubit in order:
        children[qubit] = [other for other in near[qubit] if other not in children]
        children |= {child: [] for child in children[qubit]}
        order += children[qubit]
    needed: dict[int, int] = {}
    for qubit in reversed(order[len(reached) :]):
        slowest_first = sorted((needed[child] for child in children[qubit]), reverse=True)
        needed[qubit] = max((wait + need for wait, need in enumerate(slowest_first, 1)), default=0)
    return needed


def _serve(target: int, near: list[list[int]], serving: dict[int, int | None]) -> bool:
    """Find the target a source, moving others' targets to other sources if need be."""
    came_from: dict[int, tuple[int, int | None]] = {}
    waiting: list[tuple[int, int | None]] = [(target, None)]
    for request in waiting:
        for source in near[request[0]]:
            if source in serving and source not in came_from:
                came_from[source] = request
                if (displaced := serving[source]) is None:
                    freed: int | None = source
                    while freed is not None:
                        serving[freed], freed = came_from[freed]
                    return True
                waiting.append((displaced, source))
    return False


def _copies(near: list[list[int]], root: int) -> Copies:
    reached, sources, copies = [root], [root], Copies()
    while len(reached) < len(near):
        needed = _layers_needed(near, reached)
        for _ in range(1 + len(near) // QUBITS_PER_STALE_LAYER):
            sources = [qubit for qubit in sources if not needed.keys().isdisjoint(near[qubit])]
            frontier = {other for qubit in sources for other in near[qubit] if other in needed}
            serving, idle = dict[int, int | None].fromkeys(sources), len(sources)
            for target in sorted(frontier, key=lambda qubit: (-needed[qubit], qubit)):
                if idle and _serve(target, near, serving):
                    idle -= 1
            for source, served in serving.items():
                if served is not None:
                    copies.append((source, served))
                    reached.append(served)
                    sources.append(served)
                    del needed[served]
    return copies


def broadcasts(graph: Graph, coupled: np.ndarray | None, effort: float) -> Iterator[Moves]:
    """Ways to undo a GHZ state with the fewest moves, from the most central qubits first."""
    paulis = _shared_paulis(graph)
    if paulis is None:
        return
    if coupled is None:
        plans = iter([[(q ^ 1 << q.bit_length() - 1, q) for q in range(1, graph.qubits)]])
    else:
        near = [np.flatnonzero(row).tolist() for row in coupled]
        farthest = rustworkx.distance_matrix(network(coupled)).max(axis=1)
        tries = effort * WORK_ON_ROOTS / (coupled.sum() * (farthest.min() + 4))
        roots = np.argsort(farthest, kind="stable")[: 1 + int(tries)].tolist()
        plans = (_copies(near, root) for root in roots)
    for copies in plans:
        yield [merging(b, paulis[b], a, paulis[a]) for a, b in reversed(copies)]
