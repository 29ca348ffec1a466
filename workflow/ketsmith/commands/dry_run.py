"""Ask Snakemake itself what it would run."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.jobs.job import Job
from ketsmith.jobs.plan import PLAN_COPY_VARIABLE, Plan


def dry_run(arguments: list[str]) -> tuple[Plan, list[Job]]:
    """The study's plan, and those of its jobs that `snakemake ARGUMENTS` would run."""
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
            raise KetsmithError(lines[-1])
        plan = Plan.load(Path(copy.read_text(encoding="utf-8")))
    logs = re.findall(
        r"^ +log: results/[^/]+/logs/(.+)\.(?:log|attempt)$", finished.stdout, re.MULTILINE
    )
    return plan, [plan.jobs[job_id] for job_id in logs]
