"""Trained models live in a folder that Snakemake never wipes, under a hash of what made them."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ketsmith.errors import KetsmithError
from ketsmith.files import digest, read_json, write_json
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import work_folder
from ketsmith.progress import log

CHECKPOINT_FILE, RECORD_FILE = "checkpoint.safetensors", "training.json"


def train_once(
    job: Job, data: dict[str, Any], train: Callable[[Path], dict[str, Any]], **details: Any
) -> None:
    """Write the run's manifest. `train` is called only if this very model is not finished."""
    identity = {"settings": job.settings, "code": job.code, **data}
    folder = Path(job.machine["checkpoints"]).expanduser() / "models" / digest(identity)
    record, leader = folder / RECORD_FILE, os.environ.get("RANK", "0") == "0"
    with work_folder(folder) if leader else nullcontext():
        if record.exists():
            log.info(f"already trained, in {folder}")
        else:
            training = train(folder)
            if leader:
                write_json(record, training)
                (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    if leader:
        manifest = job.output("manifest")
        weights = os.path.relpath(folder.resolve(), manifest.parent.resolve())
        write_json(
            manifest, identity | {"weights": weights, "training": read_json(record)} | details
        )


def weights_folder(manifest_path: Path, manifest: dict[str, Any]) -> Path:
    folder = manifest_path.parent / manifest["weights"]
    if not (folder / RECORD_FILE).is_file():
        raise KetsmithError(
            f"the weights of {manifest_path.parent.name} are not in {folder.resolve()}; "
            f"put them back, or delete {manifest_path} to train the model again."
        )
    return folder
