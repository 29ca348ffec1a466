"""Tensors on disk, in safetensors' format, which holds no code."""

from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from ketsmith.files import atomic


def write_tensors(path: Path, tensors: dict[str, Tensor], **metadata: str) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save({name: t.detach().cpu() for name, t in tensors.items()}, metadata))
