"""Stage: download a base model, or take a folder, and record which revision it is."""

from pathlib import Path
from typing import Any

from huggingface_hub import get_token, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, RevisionNotFoundError

from ketsmith.errors import KetsmithError
from ketsmith.files import digest, file_digest, read_json, write_json
from ketsmith.jobs.job import Job

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
WEIGHTS = ["*.safetensors"]  # other weight formats are pickles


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


def locate(settings: dict[str, Any], patterns: list[str]) -> Path:
    source = settings["source"]
    folder = Path(source).expanduser()
    if not settings["folder"]:
        folder = download(source, settings["revision"], patterns)
    if not (folder / "config.json").is_file():
        raise KetsmithError(
            f"{source} has no config.json; give a transformers model or its folder."
        )
    return folder


def run(job: Job) -> None:
    settings, source = job.settings, job.settings["source"]
    # A branch keeps meaning the commit that it first meant, or a new README would retrain all.
    pin = Path(job.machine["checkpoints"]).expanduser() / "revisions" / f"{digest(settings)}.json"
    folder = locate(read_json(pin) if pin.exists() else settings, SMALL_FILES + WEIGHTS)
    if not any(folder.glob(WEIGHTS[0])):
        raise KetsmithError(
            f"{source} has no .safetensors weights; convert them and give a folder."
        )
    files = {}
    if settings["folder"]:
        paths = sorted({path for pattern in SMALL_FILES + WEIGHTS for path in folder.glob(pattern)})
        files = {path.name: (path.stat().st_mtime_ns, file_digest(path)) for path in paths}
        revision = digest({name: content for name, (_, content) in files.items()})
    else:
        revision = folder.name  # the cache names each snapshot after its commit
        write_json(pin, settings | {"revision": revision})
    manifest = {
        "source": source,
        "revision": revision,
        "path": str(folder.resolve()),
        "files": files,
    }
    write_json(job.output("manifest"), manifest)
