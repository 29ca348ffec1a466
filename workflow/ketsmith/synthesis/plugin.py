"""The Qiskit synthesis plugin. Every `transpile` builds it, so it imports little."""

from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from qiskit import QuantumCircuit
from qiskit.circuit.library import StatePreparation
from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPlugin

from ketsmith.errors import KetsmithError

if TYPE_CHECKING:
    from ketsmith.synthesis.coupling import Edges
    from ketsmith.synthesis.devices import Chip

OPTIONS = ("fidelity", "coupling", "seed", "timeout", "aim")


@lru_cache(maxsize=256)  # the circuits of one batch often start from the same state
def _prepared(amplitudes: tuple[complex, ...], **options: Any) -> QuantumCircuit:
    from ketsmith.synthesis.preparation import prepare

    return prepare(amplitudes, **options)


def _chosen(options: dict[str, Any]) -> dict[str, Any]:
    """The user's options. Qiskit appends its own, which vary by release, from `input_qubits` on."""
    names = list(takewhile(lambda name: name != "input_qubits", options))
    for name in names:
        if name not in OPTIONS:
            raise KetsmithError(
                f"the ketsmith plugin has no option '{name}'; it takes {', '.join(OPTIONS)}."
            )
    return {name: options[name] for name in names}


def _starts_from_zero(options: dict[str, Any]) -> bool:
    tracker = options.get("qubit_tracker")
    # Without a tracker the call is the user's own, who asks for a preparation from |0...0>.
    return tracker is None or all(map(tracker.is_qubit_clean, options["input_qubits"]))


def _coupling_on(device: Any, physical: Any, qubits: int) -> "Chip | Edges | None":
    """What to build for, so that Qiskit's layout need add no SWAP."""
    from ketsmith.synthesis.coupling import components, within
    from ketsmith.synthesis.devices import chip_of

    if device is None or (chip := chip_of(device, qubits)).links is None:
        return None
    if physical is not None:  # the layout is fixed already
        edges = within(chip.edges, physical)
        return edges if len(components(len(physical), edges)) == 1 else None
    # If the state does not fit, that is for Qiskit to say.
    return chip if max(map(len, components(chip.size, chip.edges))) >= qubits else None


class StatePreparationPlugin(HighLevelSynthesisPlugin):
    """Our circuit and Qiskit's agree only on |0...0>, so only there may one replace the other."""

    def run(
        self,
        high_level_object: Any,
        coupling_map: Any = None,
        target: Any = None,
        qubits: Any = None,
        **options: Any,
    ) -> QuantumCircuit | None:
        """None leaves the gate to Qiskit."""
        from ketsmith.synthesis.coupling import read_coupling
        from ketsmith.synthesis.problem import ANY_STATE_UP_TO

        gate, chosen = high_level_object, _chosen(options)
        if not isinstance(gate, StatePreparation) or gate.name != "state_preparation":
            return None  # an inverse, or another gate of that name
        if gate.num_qubits > ANY_STATE_UP_TO or len(gate.params) != 2**gate.num_qubits:
            return None  # beyond the limit, or given by a label or an integer
        if not _starts_from_zero(options):
            return None
        if chosen.get("coupling") is not None:
            chosen["coupling"] = read_coupling(chosen["coupling"], gate.num_qubits)
        elif "coupling" not in chosen:
            device = coupling_map if target is None else target
            chosen["coupling"] = _coupling_on(device, qubits, gate.num_qubits)
        return _prepared(tuple(gate.params), **chosen).copy()
