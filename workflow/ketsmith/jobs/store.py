"""Costly work lives in a folder that Snakemake never wipes, under a hash of what made it."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ketsmith.errors import DamagedWeights, KetsmithError
from ketsmith.files import Json, digest, file_digest, read_json, write_json
from ketsmith.jobs.locks import work_folder
from ketsmith.jobs.machine import is_leader
from ketsmith.progress import log

CHECKPOINT_FILE, RECORD_FILE = "checkpoint.safetensors", "training.json"


@dataclass(frozen=True)
class Store:
    folder: Path
    code_versions: Sequence[str] = ("unversioned",)  # all give the same results
    forced_at: float = 0  # what is older than this is to be made again

    def places(self, kind: str, identity: Callable[[str], Any]) -> list[Path]:
        return [self.folder / kind / digest(identity(code)) for code in self.code_versions]

    def place(self, kind: str, identity: Callable[[str], Any]) -> Path:
        """The folder of some work, which `identity` describes for a version of the code."""
        places = self.places(kind, identity)
        return next((place for place in places if any(place.glob("*.*"))), places[0])

    def serves(self, result: Path) -> bool:
        return result.exists() and result.stat().st_mtime >= self.forced_at

    def model_folder(self, identity: Json) -> Path:
        """A model that is trained again by force gets a folder beside the old one."""
        places = self.places("models", lambda code: identity | {"code": code})
        begun = [
            p for name in (RECORD_FILE, CHECKPOINT_FILE) for p in places if (p / name).exists()
        ]
        first = latest = (begun or places)[0]
        for number in count(2):
            if not (following := first.with_name(f"{first.name}-{number}")).exists():
                break
            latest = following
        replaced = (latest / RECORD_FILE).exists() and not self.serves(latest / RECORD_FILE)
        return following if replaced else latest

    def train_once(
        self, manifest: Path, identity: Json, train: Callable[[Path], Json], **details: Any
    ) -> None:
        """Write the run's manifest. `train` is called only if this very model is not finished."""
        folder = self.model_folder(identity)
        record = folder / RECORD_FILE
        with work_folder(folder) if is_leader() else nullcontext():
            if record.exists():
                _require_intact(folder, read_json(record))
                log.info(f"already trained, in {folder}")
            else:
                training = train(folder)
                if is_leader():
                    record_finished(folder, training)
                    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        if is_leader():
            weights = os.path.relpath(folder.resolve(), manifest.parent.resolve())
            made = {
                "code": self.code_versions[0],
                "weights": weights,
                "training": read_json(record),
            }
            write_json(manifest, identity | made | details)


def record_finished(folder: Path, training: Json) -> Json:
    weights = sorted(set(folder.glob("*.safetensors")) - {folder / CHECKPOINT_FILE})
    record = training | {"files": {path.name: file_digest(path) for path in weights}}
    write_json(folder / RECORD_FILE, record)
    return record


def _require_intact(folder: Path, training: Json) -> None:
    for name, content in training.get("files", {}).items():
        if not (folder / name).is_file() or file_digest(folder / name) != content:
            raise DamagedWeights(folder.resolve() / name)


def weights_folder(manifest: Path) -> Path:
    """The folder of a finished model, once its weights are seen to be those that were trained."""
    content = read_json(manifest)
    folder = manifest.parent / content["weights"]
    if not (folder / RECORD_FILE).is_file():
        raise KetsmithError(
            f"the weights of {manifest.parent.name} are not in {folder.resolve()}; "
            f"put them back, or delete {manifest} to train the model again."
        )
    _require_intact(folder, read_json(folder / RECORD_FILE) | content["training"])
    return folder
