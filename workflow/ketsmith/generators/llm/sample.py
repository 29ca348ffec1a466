"""Stage: sample one shard of targets from a trained model, resuming where a last attempt ended."""

from pathlib import Path

import pyarrow as pa

from ketsmith.data.target_file import read_targets
from ketsmith.files import digest, read_json
from ketsmith.generators.samples import write_samples
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import work_folder
from ketsmith.parquet import read_table, write_table
from ketsmith.progress import Progress


def run(job: Job) -> None:
    settings, manifest = job.settings, read_json(job.input("model"))
    targets = read_targets(job.input("targets"))
    # A block is sampled as one batch. Shards hold whole blocks, so however the targets are
    # sharded, every sample comes from the very same arithmetic.
    blocks = [targets[start:stop] for start, stop in settings["blocks"]]
    identity = {
        "settings": settings,
        "code": job.code,
        "weights": manifest["training"]["best_weights_digest"],
        "answer_limit": manifest["encoding"]["answer_limit"],
        "targets": [(t.id, str(t.shown.tolist()), t.allowed_gates) for b in blocks for t in b],
    }
    folder = Path(job.machine["checkpoints"]).expanduser() / "samples" / digest(identity)
    parts = {
        folder / f"{block[0].id}-{repeat}.parquet": (block, repeat)
        for block in blocks
        for repeat in range(settings["repeats"])
    }
    with work_folder(folder):
        if missing := [part for part in parts if not part.exists()]:
            # Imported here so that a finished shard returns without loading torch.
            from ketsmith.generators.llm.adapter import load_trained
            from ketsmith.generators.llm.hardware import choose_hardware
            from ketsmith.generators.llm.sampler import Sampler

            hardware = choose_hardware(job.machine, manifest["settings"]["precision"])
            network = load_trained(job.input("model"), manifest, hardware)
            sampler = Sampler(network, manifest["encoding"], hardware)
            stop = StopRequest(job.machine.get("deadline"))
            progress = Progress(len(parts), "batches", len(parts) - len(missing))
            for part in missing:
                write_samples(part, sampler.sample(*parts[part], settings["samples"], settings))
                progress.advance()
                if stop and part != missing[-1]:
                    raise stop.error()
        write_table(job.output("samples"), pa.concat_tables(map(read_table, parts)))
