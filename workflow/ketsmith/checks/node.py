"""What every job needs of its node: locks that other nodes see, time, and a way back in."""

import os
import socket
from pathlib import Path

from ketsmith.checks.findings import Findings
from ketsmith.errors import KetsmithError
from ketsmith.files import read_json, write_json
from ketsmith.jobs import slurm
from ketsmith.jobs.interruption import OutOfTime
from ketsmith.jobs.locks import LOCKS_ADVICE, Held, exclusive
from ketsmith.jobs.machine import Machine

# `ketsmith check` holds a lock of this name in each folder that jobs write to.
LOGIN_LOCK = "check.lock"


def check_locks(findings: Findings, folders: list[Path]) -> None:
    node = socket.gethostname()
    for folder in folders:
        if not (folder / LOGIN_LOCK).exists():
            problem = f"{node} does not see {folder}; put it on a file system that all nodes share."
            return findings.note("locks", False, problem)
        try:
            with exclusive(folder / LOGIN_LOCK):
                problem = f"{node} took a lock in {folder} that the login node holds; "
                return findings.note("locks", False, problem + LOCKS_ADVICE)
        except Held:
            continue
        except KetsmithError as error:
            return findings.note("locks", False, str(error))
    findings.note("locks", True, f"{node} respects the login node's")


def check_time_limit(findings: Findings, longest_hours: float) -> None:
    """`longest_hours` is the most that any job of the study asks of this partition."""
    if not (job := slurm.own_job()):
        return
    partition = (
        slurm.ask_slurm("squeue", "--noheader", f"--jobs={job}", "--format=%P") or ""
    ).strip()
    described = slurm.ask_slurm("scontrol", "--all", "show", "partition", partition) or ""
    seconds = slurm.seconds_in(described.partition("MaxTime=")[2].partition(" ")[0])
    if slurm.deadline() is None:
        problem = "squeue does not tell a job how long it has, so jobs cannot stop in time; "
        findings.note("time limit", False, problem + "have squeue on the nodes' PATH.")
    elif not partition:  # in a container
        findings.note("time limit", True, "the job knows its own, but cannot see the partition's")
    elif seconds is not None and round(60 * longest_hours) > seconds // 60:
        problem = f"'{partition}' allows {seconds / 3600:g} hours, and jobs ask for "
        advice = "lower time_limit_hours in profiles/slurm/site.yaml."
        findings.note("time limit", False, f"{problem}{longest_hours:g}; {advice}")
    else:
        findings.note("time limit", True, f"'{partition}' allows {longest_hours:.3g} hours")


def locked_folders(results: Path, machine: Machine) -> list[Path]:
    return [results, Path(machine.checkpoints).expanduser()]


def check_node(findings: Findings, machine: Machine, longest_hours: float) -> None:
    check_locks(findings, locked_folders(findings.folder.parents[1], machine))
    check_time_limit(findings, longest_hours)


def check_requeueing(findings: Findings) -> None:
    """The first attempt ends here, as a long job does near its time limit. The next goes on."""
    if not (job := slurm.own_job()):
        return
    first = findings.folder / f"first-attempt-{os.environ.get('RANK', 0)}.json"
    if not first.exists():
        write_json(first, {"slurm_job": job})
        findings.note("requeueing", False, "the job left its node and never came back.")
        raise OutOfTime("stopping early on purpose, to try requeueing.")
    if read_json(first)["slurm_job"] == job:
        findings.note("requeueing", True, "Slurm requeued the job")
    else:
        findings.note("requeueing", True, "Slurm refuses it, so Snakemake submitted the job again")
