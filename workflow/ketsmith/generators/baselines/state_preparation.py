"""Qiskit's StatePreparation, transpiled. It is not routed, so the scorer flags it on a device."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.baselines.rotations import as_rotations
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import haar_states
from ketsmith.synthesis.methods.qiskits import by_qiskit
from ketsmith.synthesis.operations import infidelity

SPOILT = 1e-6


def proposer(language: str, family: Family) -> Propose:
    by_qiskit(haar_states(1, 2, np.random.default_rng(0))[0])  # so that no time holds an import

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        operations = by_qiskit(target.exact)
        # From level 2, the transpiler may move a SWAP out of the circuit and into its layout.
        if infidelity(operations, target.exact) > SPOILT:
            operations = by_qiskit(target.exact, level=1)
        circuit = as_rotations(operations, family.qubits, target.allowed_gates or family.gates)
        return [(render(circuit, family.qubits, language), 0)]

    return propose
