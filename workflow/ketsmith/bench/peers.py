"""Other libraries' circuits for a state. A peer gives None where it does not apply."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import GraphStateGate, StatePreparation, UniformSuperpositionGate
from qiskit.quantum_info import PauliList
from qiskit.synthesis import synth_circuit_from_stabilizers

from ketsmith.errors import KetsmithError
from ketsmith.quantum.vectors import normalised
from ketsmith.states.kinds import (
    Dicke,
    Stabilisers,
    State,
    Uniform,
    as_dense,
    as_sparse,
    qubits_of,
)

# Beyond these, one state takes a peer minutes.
DENSE_QUBITS, ROLLOUT_QUBITS, MERGED_TERMS = 14, 25, 1000
CLIFFORD_GATES = ["h", "s", "sdg", "x", "y", "z", "cx"]
Peer = Callable[[State, float], QuantumCircuit | None]  # given the fidelity that is asked for


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as missing:
        raise KetsmithError(f"{missing.name} is missing; `make bench` installs it.") from None


def _optimised(gate: Any) -> QuantumCircuit:
    """Without routing, the transpiler does not permute the qubits to save a SWAP."""
    circuit = QuantumCircuit(gate.num_qubits).compose(gate)
    return transpile(
        circuit,
        basis_gates=["u", "cx"],
        optimization_level=3,
        routing_method="none",
        seed_transpiler=0,
    )


def _clifford(circuit: QuantumCircuit) -> QuantumCircuit:
    """SWAPs are not held against a peer: moved to the start, they do nothing."""
    wires, backwards = list(range(circuit.num_qubits)), QuantumCircuit(circuit.num_qubits)
    for step in reversed(circuit.data):
        qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
        if step.name == "swap":
            wires[qubits[0]], wires[qubits[1]] = wires[qubits[1]], wires[qubits[0]]
        else:
            backwards.append(step.operation, [wires[qubit] for qubit in qubits])
    return transpile(backwards.reverse_ops(), basis_gates=CLIFFORD_GATES, optimization_level=1)


def state_preparation(state: State, _: float) -> QuantumCircuit | None:
    if qubits_of(state) > DENSE_QUBITS:
        return None
    return _optimised(StatePreparation(as_dense(state)))


def uniform_superposition(state: State, _: float) -> QuantumCircuit | None:
    if not isinstance(state, Uniform):
        return None
    return _optimised(UniformSuperpositionGate(state.terms, state.qubits))


def from_stabilisers(state: State, _: float) -> QuantumCircuit | None:
    if not isinstance(state, Stabilisers):
        return None
    strings = PauliList.from_symplectic(state.z, state.x, 2 * state.negative)
    return _clifford(synth_circuit_from_stabilizers(strings.to_labels()))


def graph_state(state: State, _: float) -> QuantumCircuit | None:
    if not isinstance(state, Stabilisers) or (state.x != np.eye(state.qubits)).any():
        return None
    return _clifford(GraphStateGate(state.z.astype(int)).definition)


def low_rank(state: State, _: float) -> QuantumCircuit | None:
    if qubits_of(state) > DENSE_QUBITS:
        return None
    return _optimised(library("qclib.state_preparation").LowRankInitialize(as_dense(state)))


def bounded_approximation(state: State, fidelity: float) -> QuantumCircuit | None:
    if qubits_of(state) > DENSE_QUBITS or fidelity == 1:
        return None
    options = {"max_fidelity_loss": 1 - fidelity, "use_low_rank": True}
    initialise = library("qclib.state_preparation").BaaLowRankInitialize
    return _optimised(initialise(as_dense(state), opt_params=options))


def merging(state: State, fidelity: float) -> QuantumCircuit | None:
    """Of the fewest terms that reach the fidelity. It takes the leftmost bit as qubit 0."""
    if isinstance(state, Dicke | Uniform) and state.terms > MERGED_TERMS:
        return None
    terms = as_sparse(state)
    order = np.argsort(-np.abs(terms.amplitudes), kind="stable")
    if fidelity < 1:
        reached = np.cumsum(np.abs(terms.amplitudes[order]) ** 2)
        order = order[: np.searchsorted(reached, fidelity) + 1]
    kept = sorted(order, key=terms.indices.__getitem__)
    strings = [f"{terms.indices[term]:0{terms.qubits}b}" for term in kept]
    amplitudes = dict(zip(strings, normalised(terms.amplitudes[kept]).tolist(), strict=True))
    return _optimised(library("qclib.state_preparation").MergeInitialize(amplitudes)).reverse_bits()


def css_heuristic(state: State, _: float) -> QuantumCircuit | None:
    """The state is the logical zero of a code with its X checks."""
    if not isinstance(state, Stabilisers) or (state.x.any(axis=1) & state.z.any(axis=1)).any():
        return None
    code = library("mqt.qecc").CSSCode(state.x[state.x.any(axis=1)].astype(np.int8))
    synthesis = library("mqt.qecc.circuit_synthesis")
    rollout = int(state.qubits <= ROLLOUT_QUBITS)
    with warnings.catch_warnings(action="ignore"):  # that it was told no distance
        found = synthesis.heuristic_prep_circuit(code, optimize_depth=False, rollout=rollout)
    return _clifford(found.circ.to_qiskit_circuit())


NAMES: dict[Peer, str] = {
    state_preparation: "Qiskit StatePreparation",
    uniform_superposition: "Qiskit UniformSuperpositionGate",
    from_stabilisers: "Qiskit synth_circuit_from_stabilizers",
    graph_state: "Qiskit GraphStateGate",
    low_rank: "qclib LowRankInitialize",
    bounded_approximation: "qclib BaaLowRankInitialize",
    merging: "qclib MergeInitialize",
    css_heuristic: "MQT QECC heuristic_prep_circuit",
}
