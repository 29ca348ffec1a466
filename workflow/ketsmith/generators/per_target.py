"""The stage of any generator that works on one target at a time."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ketsmith.data.target_file import Target, read_targets
from ketsmith.generators.samples import Sample, write_samples
from ketsmith.jobs.job import Job
from ketsmith.progress import Progress
from ketsmith.seeds import stream

# From a target, a number of samples and a random stream to each text with its simulator calls.
Propose = Callable[[Target, int, np.random.Generator], Sequence[tuple[str, int]]]


def sample_each_target(job: Job, propose: Propose) -> None:
    settings, language = job.settings, job.settings["language"]
    targets = read_targets(job.input("targets"))[: settings["targets"]]
    progress = Progress(len(targets) * settings["repeats"], "draws")
    samples = []
    for target in targets:
        for repeat in range(settings["repeats"]):
            started = time.perf_counter()
            rng = stream(settings["seed"], settings["generator"], language, target.id, repeat)
            proposed = propose(target, settings["samples"], rng)
            seconds = (time.perf_counter() - started) / len(proposed)
            samples += [
                Sample(target.id, repeat, index, text, language, seconds, calls)
                for index, (text, calls) in enumerate(proposed)
            ]
            progress.advance()
    write_samples(job.output("samples"), samples)
