"""A device as `prepare` sees it, and a circuit in the device's own gates."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.providers import BackendV2
from qiskit.transpiler import CouplingMap, Target

from ketsmith.errors import KetsmithError
from ketsmith.synthesis.coupling import Edge, Edges, components
from ketsmith.synthesis.readable.basis import ENTANGLERS, ONE_QUBIT_GATES, cnot_in

BROKEN = 0.5  # an error rate; providers report 1 for what is out of order
PULSES = 2  # that a one-qubit gate takes, as in rz sx rz sx rz


@dataclass(frozen=True)
class Chip:
    """Error rates. An unknown one is 0."""

    gates: tuple[float, ...]  # of any one-qubit gate, by qubit
    readouts: tuple[float, ...]
    links: tuple[tuple[Edge, float], ...] | None  # the working ones; None if any pair may be joined

    @property
    def size(self) -> int:
        return len(self.gates)

    @cached_property
    def errors(self) -> dict[Edge, float]:
        return dict(self.links or ())

    @property
    def edges(self) -> Edges:
        return tuple(self.errors)

    def risk(self, pairs: Iterable[Edge], physical: list[int]) -> float:
        """The summed error rates of CNOTs on `pairs` of a state's qubits, and of those qubits."""
        links = (sorted((physical[one], physical[other])) for one, other in pairs)
        cnots = (self.errors[a, b] + self.gates[a] + self.gates[b] for a, b in links)
        return sum(cnots) + sum(map(self.noise, physical))

    def noise(self, qubit: int) -> float:
        return self.gates[qubit] + self.readouts[qubit]


def device_of(coupling: Any, qubits: int) -> Target | CouplingMap | None:
    """None if `coupling` only lists pairs of the state's own qubits."""
    if isinstance(coupling, BackendV2):
        coupling = coupling.target
    if isinstance(coupling, Target):
        if coupling.num_qubits is not None and coupling.num_qubits < qubits:
            raise KetsmithError(
                f"the state has {qubits} qubits, and the device only {coupling.num_qubits}."
            )
        return coupling
    return coupling if isinstance(coupling, CouplingMap) and coupling.size() > qubits else None


def _rate(target: Target, name: str, qubits: tuple[int, ...]) -> float:
    facts = target[name].get(qubits) if name in target else None
    return facts.error if facts and facts.error is not None else 0.0


def _native(target: Target, one: int, other: int) -> tuple[str, Edge] | None:
    """The link's working gate that stands in for a CNOT best, with its quieter direction."""
    found = [
        (name, link)
        for name in (*ENTANGLERS, *target.operation_names)
        for link in sorted([(one, other), (other, one)], key=partial(_rate, target, name))
        if target.instruction_supported(name, link)
        and target.operation_from_name(name).num_qubits == 2
        and _rate(target, name, link) < BROKEN
    ]
    return found[0] if found else None


def chip_of(device: Target | CouplingMap, qubits: int) -> Chip:
    """A qubit that is out of order loses its links, unless the state would then not fit."""
    if isinstance(device, CouplingMap):
        edges = sorted({(min(link), max(link)) for link in device.get_edges()})
        unknown = (0.0,) * device.size()
        return Chip(unknown, unknown, tuple((edge, 0.0) for edge in edges))
    sites = range(device.num_qubits or qubits)
    pulses = (max(_rate(device, name, (site,)) for name in ONE_QUBIT_GATES) for site in sites)
    gates = tuple(1 - (1 - rate) ** PULSES for rate in pulses)
    readouts = tuple(_rate(device, "measure", (site,)) for site in sites)
    if (coupling := device.build_coupling_map()) is None:
        return Chip(gates, readouts, None)
    edges = sorted({(min(link), max(link)) for link in coupling.get_edges()})
    natives = ((edge, _native(device, *edge)) for edge in edges)
    links = [(edge, _rate(device, *native)) for edge, native in natives if native]
    broken = set(np.flatnonzero(np.maximum(gates, readouts) >= BROKEN).tolist())
    sound = [(edge, rate) for edge, rate in links if broken.isdisjoint(edge)]
    fits = max(map(len, components(len(sites), dict(sound)))) >= qubits
    return Chip(gates, readouts, tuple(sound if fits else links))


def _with_natives(circuit: QuantumCircuit, target: Target, physical: list[int]) -> QuantumCircuit:
    """Qiskit's transpiler cannot turn a CNOT round on a device whose links differ in their gate."""
    result, ways = circuit.copy_empty_like(), dict[Any, QuantumCircuit]()
    for step in circuit.data:
        if step.name != "cx":
            result._append(step)
            continue
        if step.qubits not in ways:
            link = tuple(physical[circuit.find_bit(qubit).index] for qubit in step.qubits)
            name, pointing = _native(target, *link) or ("cx", link)
            ways[step.qubits] = cnot_in(name if name in ENTANGLERS else "cx", pointing != link)
        result.compose(ways[step.qubits], step.qubits, inplace=True, copy=False)
    return result


def on_device(
    circuit: QuantumCircuit, device: Target | CouplingMap, physical: list[int]
) -> QuantumCircuit:
    """As wide as the device, with a `layout`, and for a `Target` in its own gates."""
    fixed = {"initial_layout": physical, "routing_method": "none", "seed_transpiler": 0}
    if isinstance(device, Target):
        native = _with_natives(circuit, device, physical)
        return transpile(native, target=device, optimization_level=1, **fixed)
    links = device.get_edges()
    both_ways = CouplingMap([*links, *((b, a) for a, b in links)])
    return transpile(circuit, coupling_map=both_ways, optimization_level=0, **fixed)


def off_device(circuit: QuantumCircuit, physical: list[int]) -> QuantumCircuit:
    """The same gates on the state's own qubits, for checking."""
    narrow = QuantumCircuit(len(physical), global_phase=circuit.global_phase)
    own = {
        circuit.qubits[place]: qubit for place, qubit in zip(physical, narrow.qubits, strict=True)
    }
    for step in circuit.data:
        narrow._append(step.replace(qubits=[own[qubit] for qubit in step.qubits]))
    return narrow
