"""Ask Snakemake itself for its jobs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.jobs.job import PLAN_COPY_VARIABLE, Job, read_plan


def dry_run(arguments: list[str]) -> list[Job]:
    """ketsmith's jobs behind `snakemake ARGUMENTS`, each after those that it reads."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "plan")
        finished = subprocess.run(
            [sys.executable, "-m", "snakemake", *arguments, "--dry-run", "--nocolor"],
            env={**os.environ, PLAN_COPY_VARIABLE: str(copy)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if finished.returncode or not copy.exists():
            lines = [line.strip() for line in finished.stdout.splitlines() if line.strip()]
            raise KetsmithError(lines[-1] if lines else "Snakemake planned nothing.")
        return read_plan(copy)
