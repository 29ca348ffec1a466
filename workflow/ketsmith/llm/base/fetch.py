"""Stage: download a base model, or take a folder, and record which revision it is."""

from dataclasses import asdict
from pathlib import Path

from huggingface_hub import get_token, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, RevisionNotFoundError

from ketsmith.errors import KetsmithError
from ketsmith.files import Json, digest, file_digest, read_json, write_json
from ketsmith.jobs.store import Store
from ketsmith.llm.base.folder import WEIGHTS, Fetched
from ketsmith.llm.settings import Source

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]


def download(source: str, revision: str, patterns: list[str]) -> Path:
    try:
        folder = snapshot_download(
            source, revision=revision, allow_patterns=patterns, ignore_patterns=["*/*"]
        )
    except RevisionNotFoundError:
        raise KetsmithError(f"{source} has no revision '{revision}'; check its name.") from None
    except OSError as error:
        # huggingface_hub words most refusals as a lost connection, with the answer as the cause.
        for answer in (error, error.__cause__):
            if isinstance(answer, HfHubHTTPError):
                raise KetsmithError(_refusal(source, answer.response.status_code)) from None
        raise KetsmithError(
            f"{source} could not be downloaded ({type(error).__name__}); start Snakemake on a "
            "machine with internet access and disk space, or give a folder as the model's source."
        ) from None
    return Path(folder)


def _refusal(source: str, status: int) -> str:
    if status not in (401, 403, 404):
        return f"Hugging Face answered {status} for {source}; try again later."
    page = f"https://huggingface.co/{source}"
    if get_token() is None:
        return (
            f"{source} is gated, private or misspelt, and no Hugging Face token is set; accept "
            f"its licence at {page}, then run `hf auth login` or set HF_TOKEN."
        )
    return (
        f"your Hugging Face token does not open {source}; check the name, ask for access at "
        f"{page}, and see that the token may read gated repositories."
    )


def locate(base: Source, patterns: list[str]) -> Path:
    folder = Path(base.source).expanduser()
    if not base.folder:
        folder = download(base.source, base.revision, patterns)
    if not (folder / "config.json").is_file():
        raise KetsmithError(
            f"{base.source} has no config.json; give a transformers model or its folder."
        )
    return folder


def require_weights(folder: Path, source: str) -> None:
    if not any(folder.glob(WEIGHTS[0])):
        raise KetsmithError(
            f"{source} has no .safetensors weights; convert them and give a folder."
        )


def _pin(store: Store, identity: Json) -> Path:
    """A model keeps the revision that it first had, or a new README would retrain everything."""
    return store.folder / "revisions" / f"{digest(identity)}.json"


def _from_hub(base: Source, store: Store) -> Fetched:
    pin = _pin(store, asdict(base))
    folder = locate(Source(**read_json(pin)) if pin.exists() else base, SMALL_FILES + WEIGHTS)
    # The cache names each snapshot after its commit.
    write_json(pin, asdict(base) | {"revision": folder.name})
    return Fetched(base.source, folder.name, str(folder.resolve()), {})


def _from_folder(base: Source, files: list[Path], store: Store) -> Fetched:
    folder = locate(base, [])
    others = {path for pattern in SMALL_FILES for path in folder.glob(pattern)}
    content = {path.name: file_digest(path) for path in others.union(files)}
    pin = _pin(store, {path.name: content[path.name] for path in files})
    if not pin.exists():
        write_json(pin, {"revision": digest(content)})
    stamps = {path.name: (path.stat().st_mtime_ns, content[path.name]) for path in files}
    return Fetched(base.source, read_json(pin)["revision"], str(folder.resolve()), stamps)


def run(base: Source, files: list[Path], manifest: Path, store: Store) -> None:
    fetched = _from_folder(base, files, store) if base.folder else _from_hub(base, store)
    require_weights(Path(fetched.path), base.source)
    write_json(manifest, asdict(fetched))
