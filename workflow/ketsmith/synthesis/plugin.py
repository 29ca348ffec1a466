"""Qiskit synthesis plugins. Every `transpile` builds them, so they import little."""

from functools import lru_cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPlugin

OPTIONS = ("fidelity", "seed", "timeout")


@lru_cache(maxsize=256)  # a gate and its inverse must share one circuit, even under a timeout
def _prepared(amplitudes: tuple[complex, ...], coupling: Any, **options: Any) -> QuantumCircuit:
    from ketsmith.synthesis.preparation import prepare

    return prepare(amplitudes, coupling=coupling, **options)


def _circuit(gate: Any, options: dict[str, Any]) -> QuantumCircuit | None:
    """None leaves the gate to Qiskit: a label or an integer, or a state beyond the limit."""
    from ketsmith.quantum.state_text import MAX_QUBITS
    from ketsmith.synthesis.coupling import read_coupling

    if gate.num_qubits > MAX_QUBITS or len(gate.params) != 2**gate.num_qubits:
        return None
    coupling = read_coupling(options.get("coupling"), gate.num_qubits)
    chosen = {key: options[key] for key in OPTIONS if key in options}
    return _prepared(tuple(gate.params), coupling, **chosen).copy()


class StatePreparationPlugin(HighLevelSynthesisPlugin):
    def run(self, high_level_object: Any, *_: Any, **options: Any) -> QuantumCircuit | None:
        return _circuit(high_level_object, options)


class MatchingInversePlugin(HighLevelSynthesisPlugin):
    """Qiskit's own inverse is that of another unitary, which would break amplitude amplification.

    So this is the inverse's default. It does nothing unless ketsmith was chosen for the gate.
    """

    def run(self, high_level_object: Any, *_: Any, **options: Any) -> QuantumCircuit | None:
        for method in options["hls_data"].hls_config.methods.get("state_preparation", ()):
            name, chosen = method if isinstance(method, tuple) else (method, {})
            if name == "ketsmith" or isinstance(name, StatePreparationPlugin):
                circuit = _circuit(high_level_object, chosen)
                return None if circuit is None else circuit.inverse()
        return None
