"""Qiskit's `transpile` for a noisy heavy-hex device, with the plugin and without."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import StatePreparation
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap
from qiskit.transpiler.passes import HLSConfig
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from ketsmith.bench.measure import Row, row, timed
from ketsmith.bench.preparation_kinds import counted
from ketsmith.bench.sample_states import SEED, sample_state
from ketsmith.states.checked import checked_state
from ketsmith.states.kinds import as_dense

STATES = [("digit:0", 1), ("digit:0", 0.99), ("heisenberg:6", 1), ("w:7", 1)]


def _transpiled(
    state: np.ndarray, backend: GenericBackendV2, config: HLSConfig | None
) -> QuantumCircuit:
    gate = StatePreparation(state)
    circuit = QuantumCircuit(gate.num_qubits).compose(gate)
    return transpile(circuit, backend, optimization_level=3, hls_config=config, seed_transpiler=0)


def _fidelity(circuit: QuantumCircuit, state: np.ndarray, noise: NoiseModel | None) -> float:
    saving = circuit.copy()
    saving.save_density_matrix(circuit.layout.final_index_layout())
    result = AerSimulator(method="density_matrix", noise_model=noise).run(saving).result()
    return float(np.vdot(state, result.data()["density_matrix"].data @ state).real)


def prepare() -> Iterator[Row]:
    coupling = CouplingMap.from_heavy_hex(3)
    gates = ["cz", "id", "rz", "sx", "x"]
    backend = GenericBackendV2(coupling.size(), gates, coupling_map=coupling, seed=SEED)
    noise = NoiseModel.from_backend(backend)
    _transpiled(np.eye(4)[0], backend, HLSConfig(state_preparation=["ketsmith"]))  # imports
    for name, fidelity in STATES:
        state = as_dense(checked_state(sample_state(name))[0])
        plugin = HLSConfig(state_preparation=[("ketsmith", {"fidelity": fidelity})])
        seconds: dict[str, float] = {}
        measured: Row = {}
        for side, config in (("", plugin), ("baseline_", None)):
            seconds[side], circuit = timed(partial(_transpiled, state, backend, config))
            measured |= counted(circuit, side)
            measured[f"{side}fidelity"] = _fidelity(circuit, state, None)
            measured[f"{side}noisy_fidelity"] = _fidelity(circuit, state, noise)
        case = f"prepare-device-{name}" + (f"-at-{fidelity}" if fidelity < 1 else "")
        yield row(case, "Qiskit StatePreparation", seconds["baseline_"], seconds[""], **measured)
