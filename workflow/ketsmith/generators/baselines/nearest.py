"""Stage: look up the training record whose state is closest to the target."""

import numpy as np

from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import sample_each_target
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, states_of


def run(job: Job) -> None:
    train = read_table(job.input("train"))
    states, texts = states_of(train), train[job.settings["language"]]

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        return [(texts[np.argmax(np.abs(states @ target.state.conj()))].as_py(), 0)]

    sample_each_target(job, propose)
