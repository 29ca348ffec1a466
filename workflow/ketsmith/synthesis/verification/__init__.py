"""A finished circuit, simulated against its target by code that no method shares.

Each kind of state has a module with `overlap(circuit, state)`.
"""

from dataclasses import dataclass

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.equivalence_library import SessionEquivalenceLibrary
from qiskit.transpiler import PassManager
from qiskit.transpiler.passes import BasisTranslator, Optimize1qGatesDecomposition

from ketsmith.states.kinds import SparseState, Stabilisers, State, as_dense
from ketsmith.synthesis.problem import ANY_STATE_UP_TO
from ketsmith.synthesis.verification import dense, families, sparse, stabiliser

PLAIN_GATES = {"cx", "u", "h", "x", "y", "z", "s", "sdg", "t", "tdg", "rx", "ry", "rz"}


@dataclass(frozen=True)
class Preparation:
    circuit: QuantumCircuit
    fidelity: float
    method: str
    bound: int = 0  # no circuit of the fidelity that was asked for has fewer CNOTs

    @property
    def cx(self) -> int:
        """In another basis, the gates that stand in for CNOTs."""
        return self.circuit.num_nonlocal_gates()

    @property
    def cx_depth(self) -> int:
        return self.circuit.depth(lambda step: len(step.qubits) == 2)


def _in_u_and_cx(circuit: QuantumCircuit) -> QuantumCircuit:
    """With neighbours merged, as a basis may write one Clifford gate as several that are not."""
    unroll = BasisTranslator(SessionEquivalenceLibrary, ["u", "cx"])
    return PassManager([unroll, Optimize1qGatesDecomposition(["u"])]).run(circuit)


def overlap(circuit: QuantumCircuit, state: State) -> complex:
    """⟨state|circuit|0...0⟩, with no vector unless the state is one, or is small."""
    if not circuit.count_ops().keys() <= PLAIN_GATES:
        circuit = _in_u_and_cx(circuit)
    if isinstance(state, np.ndarray) or circuit.num_qubits <= ANY_STATE_UP_TO:
        return dense.overlap(circuit, as_dense(state))
    if isinstance(state, Stabilisers):
        return stabiliser.overlap(circuit, state)
    if isinstance(state, SparseState):
        return sparse.overlap(circuit, state)
    return families.overlap(circuit, state)


def verified(circuit: QuantumCircuit, reached: complex, method: str, bound: int = 0) -> Preparation:
    """The circuit whose overlap with the target was `reached`, now with the target's phase."""
    circuit.global_phase -= float(np.angle(reached))
    return Preparation(circuit, min(1.0, abs(reached) ** 2), method, bound)
