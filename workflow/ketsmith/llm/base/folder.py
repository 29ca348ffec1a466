"""Where a fetched base model lies. Nothing here touches the network."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.files import file_digest, read_json

WEIGHTS = ["*.safetensors"]  # other weight formats are pickles
# What transformers reads to build a model and its tokenizer. A licence or a README is not here.
MODEL_FILES = [
    *("config.json", "*.safetensors", "*.safetensors.index.json"),
    *(
        "token*",
        "vocab*",
        "merges.txt",
        "*.model",
        "*_tokens*.json",
        "chat_template*",
        "tekken.json",
    ),
]


@dataclass(frozen=True)
class Fetched:
    """The content of base_models/<name>.json."""

    source: str
    revision: str
    path: str
    files: dict[str, tuple[int, str]]  # of a folder: each file's modification time and hash

    @classmethod
    def read(cls, manifest: Path) -> "Fetched":
        return cls(**read_json(manifest))


def is_folder(source: str) -> bool:
    return source.startswith(("/", ".", "~"))


def is_model_file(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in MODEL_FILES)


def model_files(source: str) -> list[Path]:
    """Those of a base model that is a folder."""
    files = Path(source).expanduser().glob("*") if is_folder(source) else []
    return sorted(path for path in files if is_model_file(path.name) and path.is_file())


def _changed_file(base: Fetched, folder: Path) -> Path | None:
    for name, (modified_ns, content) in base.files.items():
        path = folder / name
        if is_model_file(name) and (
            not path.exists()
            or (path.stat().st_mtime_ns != modified_ns and file_digest(path) != content)
        ):
            return path
    return None


def _places(base: Fetched, near: Path) -> Iterator[Path]:
    """A project may have been moved or copied since, with a folder that it names by ./ inside."""
    if is_folder(base.source):
        source = Path(base.source).expanduser()
        yield from (project / source for project in (near.resolve(), *near.resolve().parents))
    if base.path:  # an exported model has none
        yield Path(base.path)
    if not is_folder(base.source):
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(base.source, "config.json", revision=base.revision)
        yield from [Path(cached).parent] if isinstance(cached, str) else []


def base_folder(base: Fetched, near: Path = Path()) -> Path:
    """`near` is anywhere inside the project."""
    changed = []
    for folder in dict.fromkeys(_places(base, near)):
        if (folder / "config.json").is_file():
            if not (file := _changed_file(base, folder)):
                return folder
            changed.append(file)
    if changed:
        raise KetsmithError(
            f"{changed[0]} is no longer the file that this run was made with; restore it, or run "
            "Snakemake again."
        )
    raise KetsmithError(
        f"the base model {base.source} is not at {base.path}; keep HF_HOME on a file system "
        "that all nodes share, and fetch it again with `--forcerun fetch_base_model`."
    )
