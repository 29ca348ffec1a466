"""Where a fetched base model lies. Nothing here touches the network."""

from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from ketsmith.errors import KetsmithError


def base_folder(base: dict[str, Any]) -> Path:
    """The folder of a base model's manifest, or the same revision in this machine's cache."""
    if (Path(base["path"]) / "config.json").is_file():
        return Path(base["path"])
    if not base["source"].startswith(("/", ".", "~")):
        cached = try_to_load_from_cache(base["source"], "config.json", revision=base["revision"])
        if isinstance(cached, str):
            return Path(cached).parent
    raise KetsmithError(
        f"the base model {base['source']} is not at {base['path']}; keep HF_HOME on a file system "
        "that all nodes share, and fetch it again with `--forcerun fetch_base_model`."
    )
