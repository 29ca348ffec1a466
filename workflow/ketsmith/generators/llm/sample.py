"""Stage: sample one shard of targets from a trained model, resuming where a last attempt ended."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from ketsmith.data.target_file import read_targets
from ketsmith.files import digest, read_json
from ketsmith.generators.samples import write_samples
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import work_folder
from ketsmith.parquet import read_table, write_table
from ketsmith.progress import Progress


def _load_sampler(job: Job, manifest: dict[str, Any]) -> Any:
    # Imported here so that a finished shard returns without loading torch.
    from ketsmith.generators.llm.adapter import load_trained
    from ketsmith.generators.llm.hardware import choose_hardware
    from ketsmith.generators.llm.sampler import Sampler

    hardware = choose_hardware(job.machine, manifest["settings"]["precision"])
    return Sampler(
        load_trained(job.input("model"), manifest, hardware), manifest["encoding"], hardware
    )


def run(job: Job) -> None:
    """A block of targets is sampled as one batch and kept by itself. So however the blocks are
    sharded, every sample comes from the same arithmetic, and more targets or repeats add to them.
    """
    settings, manifest = job.settings, read_json(job.input("model"))
    targets = read_targets(job.input("targets"))
    identity = {
        "settings": {
            key: value for key, value in settings.items() if key not in ("blocks", "repeats")
        },
        "code": job.code,
        "weights": manifest["training"]["best_weights_digest"],
        "answer_limit": manifest["encoding"]["answer_limit"],
    }
    sampler, parts = None, []
    stop = StopRequest(job.machine.get("deadline"))
    progress = Progress(len(settings["blocks"]) * settings["repeats"], "batches")
    for block in (targets[start:end] for start, end in settings["blocks"]):
        asked = [(target.id, str(target.shown.tolist()), target.allowed_gates) for target in block]
        folder = (
            Path(job.machine["checkpoints"]).expanduser() / "samples" / digest([identity, asked])
        )
        with work_folder(folder):
            for repeat in range(settings["repeats"]):
                if not (part := folder / f"repeat-{repeat}.parquet").exists():
                    if stop and (sampler or stop.signalled):  # each attempt gets something done
                        raise stop.error()
                    sampler = sampler or _load_sampler(job, manifest)
                    write_samples(
                        part, sampler.sample(block, repeat, settings["samples"], settings)
                    )
                parts.append(read_table(part))
                progress.advance()
    write_table(job.output("samples"), pa.concat_tables(parts))
