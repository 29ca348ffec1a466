"""Outlasting a partition's time limit: stop a little early, then go back into the queue."""

import os
import re
import subprocess
import time
from pathlib import Path

# Enough to finish a step, an evaluation or a batch, and to write a checkpoint.
MARGIN_SECONDS = 15 * 60
MAX_MARGIN_SHARE = 0.25
NOTES = Path(".snakemake/ketsmith/slurm")
DEADLINE_VARIABLE = "KETSMITH_DEADLINE"  # for a job in a container, which has no squeue


def ask_slurm(*command: str) -> str | None:
    """What a Slurm command prints, or None if it fails."""
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=60, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def own_job() -> str | None:
    """The Slurm job that was submitted for this work, and not one that Snakemake itself is in."""
    job = os.environ.get("SLURM_JOB_ID")
    return job if job != os.environ.get("KETSMITH_MAIN_SLURM_JOB") else None


def seconds_in(duration: str | None) -> int | None:
    """Slurm's [days-][hours:]minutes:seconds. Words such as UNLIMITED give None."""
    if not duration or not duration[0].isdigit():
        return None
    parts = reversed(re.findall(r"\d+", duration))
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))


def deadline() -> float | None:
    """When to stop, in epoch seconds, going by the time that Slurm really granted."""
    if told := os.environ.get(DEADLINE_VARIABLE):
        return float(told)
    job = own_job()
    left = seconds_in(job and ask_slurm("squeue", "--noheader", f"--jobs={job}", "--format=%L"))
    if left is None:
        return None
    return time.time() + left - min(MARGIN_SECONDS, MAX_MARGIN_SHARE * left)


def paused_note(slurm_id: str) -> Path:
    """Tells Snakemake that this job saved its work and ended only for lack of time."""
    return NOTES / f"{slurm_id}.paused"


def requeue(leader: bool) -> None:
    """If Slurm agrees, it ends this process. If not, Snakemake submits the job again."""
    if not (job := own_job()):
        return
    if leader and ask_slurm("scontrol", "requeue", job) is None:
        paused_note(job).touch()
    else:
        time.sleep(60)
