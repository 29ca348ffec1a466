"""Stage: circuits from a trained policy."""

from functools import cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from ketsmith.data.samples_file import write_samples
from ketsmith.data.target_file import Target, read_targets
from ketsmith.files import read_json
from ketsmith.generators.per_target import sample_each_target
from ketsmith.generators.settings import Draws
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.jobs.store import weights_folder
from ketsmith.jobs.tensor_files import read_weights
from ketsmith.quantum.render import render
from ketsmith.tasks.unitary.stepwise.policy import WEIGHTS_FILE, Policy


def run(
    draws: Draws,
    temperature: float,
    cnot_price: float,
    tries: int,
    model: Path,
    targets: Path,
    samples: Path,
) -> None:
    curriculum = TypeAdapter(Curriculum).validate_python(read_json(model)["settings"])
    policy = Policy(curriculum.family, curriculum.width)
    policy.load_state_dict(read_weights(weights_folder(model) / WEIGHTS_FILE))

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        found = policy.propose(target, count, rng, temperature, cnot_price, tries)
        text = cache(lambda circuit: render(circuit, policy.family.qubits, draws.language))
        return [(text(circuit), calls) for circuit, calls in found]

    write_samples(samples, sample_each_target(propose, read_targets(targets), draws))
