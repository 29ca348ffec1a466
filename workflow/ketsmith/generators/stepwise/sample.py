"""Stage: circuits from a trained stepwise policy."""

from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from ketsmith.data.target_file import Target
from ketsmith.files import read_json
from ketsmith.generators.per_target import sample_each_target
from ketsmith.generators.stepwise.fit import WEIGHTS_FILE
from ketsmith.generators.stepwise.policy import Policy
from ketsmith.generators.store import weights_folder
from ketsmith.jobs.job import Job
from ketsmith.quantum.render import render


def load_policy(manifest_path: Path) -> Policy:
    manifest = read_json(manifest_path)
    policy = Policy.of(manifest["settings"])
    policy.load_state_dict(load_file(weights_folder(manifest_path, manifest) / WEIGHTS_FILE))
    return policy


def run(job: Job) -> None:
    policy, settings = load_policy(job.input("model")), job.settings

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        circuits = policy.propose(target.state, count, rng, settings["temperature"])
        qubits, calls = policy.family.qubits, policy.length + 1
        return [(render(circuit, qubits, settings["language"]), calls) for circuit in circuits]

    sample_each_target(job, propose)
