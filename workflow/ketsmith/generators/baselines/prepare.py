"""ketsmith's own `prepare`, asked for the exact state.

Its simulator calls are not counted, as it fits angles by their derivatives and not by overlaps.
"""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.baselines.rotations import as_rotations
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.render import render
from ketsmith.synthesis.coupling import components
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.transpiling import from_circuit


def proposer(language: str, family: Family) -> Propose:
    coupling = family.coupling
    if coupling is not None and len(components(family.qubits, coupling)) > 1:
        coupling = None  # most states have no circuit on such a device; the scorer flags them

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, None]]:
        prepared = synthesise(target.exact, coupling=coupling, seed=int(rng.integers(2**32)))
        gate_set = target.allowed_gates or family.gates
        circuit = as_rotations(from_circuit(prepared.circuit), family.qubits, gate_set)
        return [(render(circuit, family.qubits, language), None)]

    return propose
