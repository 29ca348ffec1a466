"""Where a fetched base model lies. Nothing here touches the network."""

from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from ketsmith.errors import KetsmithError
from ketsmith.files import file_digest


@cache
def _require_unchanged(path: Path, modified_ns: int, content: str) -> None:
    if not path.exists() or (
        path.stat().st_mtime_ns != modified_ns and file_digest(path) != content
    ):
        raise KetsmithError(
            f"{path} is no longer the file that this run was made with; restore it, or run "
            "Snakemake again."
        )


def base_folder(base: dict[str, Any]) -> Path:
    """The folder of a base model's manifest, or the same revision in this machine's cache."""
    if (Path(base["path"]) / "config.json").is_file():
        for name, (modified_ns, content) in base["files"].items():
            _require_unchanged(Path(base["path"], name), modified_ns, content)
        return Path(base["path"])
    if not base["source"].startswith(("/", ".", "~")):
        cached = try_to_load_from_cache(base["source"], "config.json", revision=base["revision"])
        if isinstance(cached, str):
            return Path(cached).parent
    raise KetsmithError(
        f"the base model {base['source']} is not at {base['path']}; keep HF_HOME on a file system "
        "that all nodes share, and fetch it again with `--forcerun fetch_base_model`."
    )
