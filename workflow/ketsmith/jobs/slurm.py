"""Outlasting a partition's time limit: stop a little early, then go back into the queue."""

import os
import re
import subprocess
import time

# Enough to finish a step, an evaluation or a batch, and to write a checkpoint.
MARGIN_SECONDS = 15 * 60
MAX_MARGIN_SHARE = 0.25


def _slurm(*command: str) -> str | None:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=60, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def _own_job() -> str | None:
    """The Slurm job that was submitted for this work, and not one that Snakemake itself is in."""
    job = os.environ.get("SLURM_JOB_ID")
    return job if job != os.environ.get("KETSMITH_MAIN_SLURM_JOB") else None


def deadline() -> float | None:
    """When to stop, in epoch seconds, going by the time that Slurm really granted."""
    job = _own_job()
    left = job and _slurm("squeue", "--noheader", f"--jobs={job}", "--format=%L")
    if not left or not left[0].isdigit():
        return None
    parts = reversed(re.findall(r"\d+", left))  # [days-][hours:]minutes:seconds
    seconds = sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
    return time.time() + seconds - min(MARGIN_SECONDS, MAX_MARGIN_SHARE * seconds)


def requeue(leader: bool) -> None:
    """If Slurm agrees, it ends this process. If not, Snakemake's retries take over."""
    if (job := _own_job()) and (not leader or _slurm("scontrol", "requeue", job) is not None):
        time.sleep(60)
