"""Stage: train one model, unless these settings, this code and this data have been trained."""

import os
from contextlib import nullcontext
from pathlib import Path

from ketsmith.files import digest, read_json, write_json
from ketsmith.generators.llm.token_file import content_digest, read_examples
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import work_folder
from ketsmith.progress import log


def run(job: Job) -> None:
    settings, leader = job.settings, os.environ.get("RANK", "0") == "0"
    encoding = read_json(job.input("encoding"))
    train = read_examples(job.input("tokens"), "train", settings["loss_on"])
    selection = read_examples(job.input("tokens"), "selection", settings["loss_on"])
    selection = selection[: settings["eval_records"]]
    identity = {
        "settings": settings,
        "code": job.code,
        "base_revision": encoding["base"]["revision"],
        "data": content_digest(train + selection),
        "new_tokens": digest(encoding["new_tokens"]),
    }
    folder = Path(job.machine["checkpoints"]) / "models" / digest(identity)
    record = folder / "training.json"

    with work_folder(folder) if leader else nullcontext():
        if record.exists():
            log.info(f"already trained, in {folder}")
        else:
            # Imported here so that a finished model returns without loading torch.
            from ketsmith.generators.llm.finetune import CHECKPOINT_FILE, finetune

            training = finetune(job, encoding, train, selection, folder)
            if leader:
                write_json(record, training)
                (folder / CHECKPOINT_FILE).unlink()
    if leader:
        manifest = job.output("manifest")
        weights = os.path.relpath(folder.resolve(), manifest.parent.resolve())
        details = {"weights": weights, "training": read_json(record), "encoding": encoding}
        write_json(manifest, {**identity, **details})
