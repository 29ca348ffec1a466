"""Stage: circuits from a trained stepwise generator."""

from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from ketsmith.data.samples_file import write_samples
from ketsmith.data.target_file import Target, read_targets
from ketsmith.files import read_json
from ketsmith.generators.per_target import sample_each_target
from ketsmith.generators.settings import Draws
from ketsmith.generators.stepwise.policy import WEIGHTS_FILE, Policy
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.jobs.store import weights_folder
from ketsmith.jobs.tensor_files import read_weights
from ketsmith.quantum.render import render


def load_policy(manifest: Path) -> Policy:
    curriculum = TypeAdapter(Curriculum).validate_python(read_json(manifest)["settings"])
    policy = Policy(curriculum.family, curriculum.width)
    policy.load_state_dict(read_weights(weights_folder(manifest) / WEIGHTS_FILE))
    return policy


def run(
    draws: Draws,
    temperature: float,
    cnot_price: float,
    tries: int,
    model: Path,
    targets: Path,
    samples: Path,
) -> None:
    policy = load_policy(model)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuits = policy.propose(target.state, count, rng, temperature, cnot_price, tries)
        qubits, calls = policy.family.qubits, tries * policy.calls_per_rollout
        return [(render(circuit, qubits, draws.language), calls) for circuit in circuits]

    write_samples(samples, sample_each_target(propose, read_targets(targets), draws))
