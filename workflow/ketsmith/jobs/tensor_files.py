"""Tensors on disk, in safetensors' format, which holds no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ketsmith.errors import Damaged, KetsmithError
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
    """Those of a finished model, which nothing makes again unasked."""
    try:
        return read_tensors(path)[0]
    except (Damaged, FileNotFoundError):
        raise KetsmithError(
            f"{path} is damaged or missing; restore it, or train its model again with --forcerun."
        ) from None
