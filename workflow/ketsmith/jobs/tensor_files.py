"""Tensors on disk, in safetensors' format, which holds no code."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ketsmith.errors import Damaged, DamagedWeights
from ketsmith.files import atomic


def write_tensors(path: Path, tensors: dict[str, Tensor], **metadata: str) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save({name: t.detach().cpu() for name, t in tensors.items()}, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            return {key: file.get_tensor(key) for key in file.keys()}, file.metadata()  # noqa: SIM118
    except SafetensorError:
        raise Damaged(path) from None


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return read_tensors(path)[0]
    except (Damaged, FileNotFoundError):
        raise DamagedWeights(path) from None


def tensors_digest(tensors: Mapping[str, Tensor]) -> str:
    content = hashlib.sha256()
    for name in sorted(tensors):
        content.update(tensors[name].detach().cpu().numpy().tobytes())
    return content.hexdigest()[:20]
