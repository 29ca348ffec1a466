"""The oracle's own circuit, which a model of the oracle recipe learns to write."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.native import has_everything, in_gate_set
from ketsmith.quantum.render import render
from ketsmith.recipes.oracle.circuits import oracle_circuit


def proposer(language: str, family: Family) -> Propose:
    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuit = oracle_circuit(target.exact)
        if has_everything(gates := target.allowed_gates or family.gates):
            circuit = in_gate_set(circuit, gates)
        return [(render(circuit, family.qubits, language), 0)]

    return propose
