"""`ketsmith init`: config, profiles and a Snakefile, but no copy of the code."""

import shutil
from pathlib import Path

from ketsmith.errors import KetsmithError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow's files inside the package; a checkout has them around it.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
RULES = BUNDLE / "workflow" / "rules" / "study.smk"
SNAKEFILE = """\
from ketsmith.commands.init import RULES


include: RULES


workflow.default_target = "all"
"""


def _deployed(directory: Path) -> bool:
    """Whether Snakedeploy has filled the folder. Its Snakefile cannot start, as it reads a
    config/config.yaml. Snakemake prefers ours, which the Slurm profile also needs."""
    snakefile = directory / "workflow" / "Snakefile"
    has_studies = (directory / "config" / "laptop.yaml").is_file()
    return has_studies and snakefile.is_file() and b"use rule * from" in snakefile.read_bytes()


def init_project(directory: Path) -> None:
    sources = [
        p for name in ("config", "profiles") for p in (BUNDLE / name).rglob("*") if p.is_file()
    ]
    copies = {source: directory / source.relative_to(BUNDLE) for source in sources}
    if _deployed(directory):
        copies = {source: copy for source, copy in copies.items() if not copy.exists()}
    for path in (directory / "Snakefile", *copies.values()):
        if path.exists():
            raise KetsmithError(f"{path} exists, and nothing was written; choose a new folder.")
    try:
        for source, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        (directory / "Snakefile").write_text(SNAKEFILE, encoding="utf-8")
    except OSError as error:
        raise KetsmithError(f"{error.filename}: {error.strerror}; choose another folder.") from None
