"""Stage: the thesis's baseline, random circuits of the greatest length that ignore the target."""

import time

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import read_targets
from ketsmith.data.transpile import Transpiler
from ketsmith.generators.samples import Sample, write_samples
from ketsmith.jobs.job import Job
from ketsmith.progress import Progress
from ketsmith.quantum.render import render
from ketsmith.seeds import stream


def run(job: Job) -> None:
    settings = job.settings
    family, language = Family(**settings["family"]), settings["language"]
    transpile = Transpiler(family)
    targets = read_targets(job.input("targets"))[: settings["targets"]]
    progress = Progress(len(targets) * settings["repeats"], "draws")
    samples = []
    for target in targets:
        for repeat in range(settings["repeats"]):
            started = time.perf_counter()
            rng = stream(settings["seed"], "random", language, target.id, repeat)
            drawn = family.draw(settings["samples"], max(family.lengths), rng)
            texts = [render(c, family.qubits, language) for c in map(transpile, *drawn)]
            seconds = (time.perf_counter() - started) / len(texts)
            samples += [
                Sample(target.id, repeat, index, text, language, seconds)
                for index, text in enumerate(texts)
            ]
            progress.advance()
    write_samples(job.output("samples"), samples)
