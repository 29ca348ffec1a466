"""`ketsmith prepare --model`: the best of a trained model's circuits."""

from pathlib import Path

import numpy as np

from ketsmith.commands.stored_run import StoredRun, find_run
from ketsmith.data.target_file import Target
from ketsmith.errors import KetsmithError
from ketsmith.evaluation.judge import judge
from ketsmith.files import read_json
from ketsmith.jobs.machine import Machine
from ketsmith.llm.base.folder import WEIGHTS, is_folder
from ketsmith.llm.trained import Trained
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import qubit_count, round_amplitudes
from ketsmith.replies.qasm import read_qasm
from ketsmith.seeds import stream
from ketsmith.states.kinds import State, as_dense, qubits_of
from ketsmith.states.limits import MAX_DENSE_QUBITS, require_few_qubits
from ketsmith.synthesis.ansatz import fit_layouts, random_gates
from ketsmith.synthesis.operations import Operations
from ketsmith.synthesis.problem import EXACT
from ketsmith.synthesis.readable.naming import named_circuit
from ketsmith.synthesis.slots import as_slots
from ketsmith.synthesis.transpiling import unrolled
from ketsmith.synthesis.verification import Preparation, overlap, verified
from ketsmith.variant import THESIS_TASK

FRESH_STARTS = 7


def _replies(
    stored: StoredRun, state: np.ndarray, samples: int, seed: int
) -> list[tuple[str, str]]:
    path, decoding = stored.manifest, stored.decoding
    manifest = read_json(path)
    stepwise = manifest["generator"] == "stepwise"
    task = manifest.get("encoding", manifest).get("task", THESIS_TASK)
    if task != THESIS_TASK or not (stepwise or "encoding" in manifest):
        raise KetsmithError(f"{stored.name} is no language model or stepwise network for states.")
    qubits = (
        manifest["settings"]["family"]["qubits"] if stepwise else manifest["encoding"]["qubits"]
    )
    if qubits != qubit_count(state):
        raise KetsmithError(
            f"the model was trained on {qubits} qubits, and the state has {qubit_count(state)}."
        )
    if stepwise:
        from ketsmith.generators.stepwise.propose import load_policy

        circuits = load_policy(path).propose(
            state, samples, stream(seed), decoding.temperature, stored.cnot_price, stored.tries
        )
        return [(render(circuit, qubits, "qasm"), "qasm") for circuit in circuits]

    from ketsmith.llm.base.fetch import SMALL_FILES, download
    from ketsmith.llm.sampling.sampler import Sampler

    trained = Trained.read(path)
    if not (base := trained.encoding.base).path and not is_folder(base.source):
        download(base.source, base.revision, SMALL_FILES + WEIGHTS)  # it was exported elsewhere
    samples = 1 if decoding.beams > 1 or decoding.top_k == 1 else samples
    target = Target(0, state, round_amplitudes(state), state, trained.encoding.gate_pool)
    drawn = Sampler.of(trained, stored.parts(trained.encoding), Machine()).sample(
        [target], samples, decoding, seed
    )
    return [(sample.text, sample.language) for sample in drawn if not sample.cut_off]


def refined(operations: Operations, state: np.ndarray, seed: int) -> Operations:
    """The same CNOTs with fitted one-qubit gates. The model's own can sit on a saddle point, so
    fresh starts run beside them."""
    slots = as_slots(operations, qubit_count(state))
    layouts = np.tile(slots.pairs, (1 + FRESH_STARTS, 1, 1))
    starts = random_gates(layouts, qubit_count(state), np.random.default_rng(seed))
    starts[0] = slots.reframed(slots.matrices)
    return fit_layouts(state, layouts, starts, EXACT)[0].slots.with_czs()


def ask_model(run: Path, target: State, samples: int, seed: int, refine: bool) -> Preparation:
    require_few_qubits(qubits := qubits_of(target), MAX_DENSE_QUBITS)
    state, stored = as_dense(target), find_run(run)
    replies = _replies(stored, state, samples, seed)
    verdicts = [v for v in judge(replies, qubits) if v.reason is None]
    if not verdicts:
        raise KetsmithError(
            f"none of the model's {samples} samples is a valid circuit; raise --samples."
        )
    verdicts.sort(key=lambda v: v.cx or 0)
    best = max(
        verdicts, key=lambda v: round(v.fidelity(state) - stored.cnot_price * (v.cx or 0), 12)
    )
    operations = unrolled(read_qasm(str(best.qasm), qubits), level=0)
    if refine:
        operations = refined(operations, state, seed)
    circuit, method = named_circuit(operations, qubits), "model+refine" if refine else "model"
    return verified(circuit, overlap(circuit, state), method, bound=-1)
