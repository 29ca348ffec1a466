"""The `state_preparation.ketsmith` plugin. Every `transpile` builds it, so it imports little."""

from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPlugin

OPTIONS = ("fidelity", "coupling", "seed", "timeout")


class StatePreparationPlugin(HighLevelSynthesisPlugin):
    def run(
        self,
        high_level_object: Any,
        coupling_map: Any = None,
        target: Any = None,
        qubits: Any = None,
        **options: Any,
    ) -> QuantumCircuit | None:
        """None leaves the gate to Qiskit: a label or an integer, or a state beyond the limit."""
        from ketsmith.quantum.state_text import MAX_QUBITS
        from ketsmith.synthesis.preparation import prepare

        amplitudes, size = high_level_object.params, high_level_object.num_qubits
        if size > MAX_QUBITS or len(amplitudes) != 2**size:
            return None
        return prepare(amplitudes, **{key: options[key] for key in OPTIONS if key in options})
