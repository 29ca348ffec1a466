"""Stage: a base model's shape and tokenizer with random weights, to show what pretraining adds."""

import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from ketsmith.errors import Damaged
from ketsmith.files import digest, file_digest, read_json, write_json
from ketsmith.jobs.locks import work_folder
from ketsmith.jobs.store import Store
from ketsmith.llm.base.folder import Fetched, base_folder, model_files


def _write_model(pretrained: Path, folder: Path) -> None:
    for file in model_files(str(pretrained)):
        if "safetensors" not in file.name:
            shutil.copyfile(file, folder / file.name)
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(pretrained)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)


def run(base: Path, manifest: Path, store: Store) -> None:
    """The weights are kept with the checkpoints: another release of torch may draw other ones."""
    pretrained = Fetched.read(base)
    folder = store.folder / "random_weights" / digest(pretrained.revision)
    finished = folder / "finished.json"
    with work_folder(folder):
        if not finished.exists():
            _write_model(base_folder(pretrained), folder)
        files = {path: file_digest(path) for path in model_files(str(folder.resolve()))}
        revision = digest(list(files.values()))
        if not finished.exists():
            write_json(finished, {"revision": revision})
    if revision != read_json(finished)["revision"]:
        raise Damaged(folder)
    stamps = {path.name: (path.stat().st_mtime_ns, content) for path, content in files.items()}
    source = str(folder) if folder.is_absolute() else f"./{folder}"
    write_json(manifest, asdict(Fetched(source, revision, str(folder.resolve()), stamps)))
