"""`prepare` beside its peers on states with structure: a row for each state and peer."""

from collections.abc import Iterator
from functools import partial
from math import nan
from typing import NamedTuple

from qiskit import QuantumCircuit

from ketsmith.bench import peers
from ketsmith.bench.measure import Row, row, timed
from ketsmith.bench.sample_states import sample_state
from ketsmith.errors import KetsmithError
from ketsmith.states.checked import checked_state
from ketsmith.states.kinds import State
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.verification import overlap

PEERS_SLACK = 1e-6  # a peer's circuit that falls short of the fidelity by more is wrong


class Kind(NamedTuple):
    peers: list[peers.Peer]
    states: dict[float, str]  # names, by the fidelity that is asked for


KINDS = {
    "sparse": Kind(
        [peers.state_preparation, peers.low_rank, peers.merging],
        {
            1: "molecule:h2_8 molecule:h4_8 molecule:lih_10 molecule:lih_12 molecule:lih_30 "
            "terms:20,50 terms:100,1000",
            0.999: "molecule:lih_12",
            0.99: "molecule:h4_8 molecule:lih_12",
        },
    ),
    "approximate": Kind(
        [peers.state_preparation, peers.low_rank, peers.bounded_approximation],
        {
            1: "normal:10 ladder:10",
            0.999: "normal:12 normal:20 ising:10 trotter:10,4",
            0.99: "digit:0 photo:10 heisenberg:8 heisenberg:10 heisenberg:14 heisenberg:20",
        },
    ),
    "named": Kind(
        [peers.state_preparation, peers.uniform_superposition, peers.low_rank, peers.merging],
        {
            1: "w:14 w:50 dicke:4,2 dicke:6,2 dicke:6,3 dicke:8,2 dicke:8,3 dicke:8,4 dicke:12,6 "
            "dicke:40,20 dicke:100,2 uniform:100 uniform:1023 uniform:1000003"
        },
    ),
    "stabiliser": Kind(
        [peers.from_stabilisers, peers.graph_state, peers.css_heuristic],
        {
            1: "ghz:50 ring:8 grid:3,4 grid:6,6 five-qubit steane shor surface:3 surface:5 carbon "
            "hamming colour-17 colour-19 golay"
        },
    ),
}


def counted(circuit: QuantumCircuit, prefix: str = "") -> Row:
    layers = circuit.depth(lambda step: len(step.qubits) == 2)
    return {f"{prefix}cx": circuit.num_nonlocal_gates(), f"{prefix}cx_depth": layers}


def _theirs(peer: peers.Peer, state: State, fidelity: float) -> tuple[float, Row] | None:
    """Only a right circuit has seconds and CNOTs to compare."""
    try:
        seconds, circuit = timed(partial(peer, state, fidelity))
    except (KetsmithError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        return nan, {"baseline_outcome": f"crashed with {type(error).__name__}"}
    if circuit is None:
        return None
    try:
        reached = abs(overlap(circuit, state)) ** 2
    except KetsmithError:
        return seconds, {"baseline_outcome": "not simulated", **counted(circuit, "baseline_")}
    if not reached >= fidelity - PEERS_SLACK:
        return nan, {"baseline_outcome": "wrong", "baseline_fidelity": reached}
    right = {"baseline_outcome": "right", "baseline_fidelity": reached}
    return seconds, right | counted(circuit, "baseline_")


def compared(kind: str, name: str, fidelity: float) -> Iterator[Row]:
    case = f"prepare-{kind}-{name}" + (f"-at-{fidelity}" if fidelity < 1 else "")
    state = checked_state(sample_state(name))[0]
    seconds, ours = timed(partial(synthesise, state, fidelity))
    measured = counted(ours.circuit) | {"fidelity": ours.fidelity, "bound": ours.bound}
    measured["method"] = ours.method
    results = {peers.NAMES[peer]: _theirs(peer, state, fidelity) for peer in KINDS[kind].peers}
    applicable = {peer: result for peer, result in results.items() if result}
    for peer, (baseline_seconds, theirs) in (applicable or {"no peer": (nan, {})}).items():
        yield row(case, peer, baseline_seconds, seconds, **measured, **theirs)


def prepare(kind: str) -> Iterator[Row]:
    peers.library(
        "mqt.qecc.circuit_synthesis" if kind == "stabiliser" else "qclib.state_preparation"
    )
    list(compared(kind, "ghz:3" if kind == "stabiliser" else "w:3", 1))  # imports are not timed
    for fidelity, names in KINDS[kind].states.items():
        for name in names.split():
            yield from compared(kind, name, fidelity)
