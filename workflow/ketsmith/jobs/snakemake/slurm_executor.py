"""Snakemake's Slurm executor, taught that every job must come to an end.

The plugin waits for ever on a job that was preempted, lost its node, can never start, or ended so
long ago that `squeue` has forgotten it. And it fails one that finds the queue full. This subclass
takes its place under its own name, so the profile and every `--slurm-*` option mean what the
plugin's manual says.
"""

import os
import shlex
import shutil
import time
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from ketsmith.files import write_text
from ketsmith.jobs.slurm import NOTES, ask_slurm, paused_note
from ketsmith.jobs.slurm_reasons import BOTCHED, HOPELESS, NEEDS_A_PERSON, QUEUE_IS_FULL, UNSPECIFIC

# Ends that are not the job's fault, and so cost none of its retries.
TAKEN_AWAY = ("PREEMPTED", "NODE_FAIL")
FAILED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "TIMEOUT")
WAITING = ("PENDING", "REQUEUE_HOLD", "RESV_DEL_HOLD")
FORGOTTEN = "no longer listed"
# For a hold to be lifted, or for a full queue that holds none of this run's jobs to take one.
PATIENCE_SECONDS = 3600
# Slurm forgets a job after 300 s by default, and with it the reason why it failed.
LONGEST_PAUSE_SECONDS = 120
# By default, the scheduler looks at every job once a minute.
SCHEDULER_SECONDS = 90


def use_for_slurm() -> None:
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor


def _keep_slurm_conf_for_srun() -> None:
    """The job-step plugin drops SLURM_CONF before it calls srun, which then finds no cluster."""
    if (conf := os.environ.get("SLURM_CONF")) and (srun := shutil.which("srun")):
        wrapper = (NOTES / "bin" / "srun").resolve()
        command = f'SLURM_CONF={shlex.quote(conf)} exec {shlex.quote(srun)} "$@"'
        write_text(wrapper, f"#!/bin/sh\n{command}\n")
        wrapper.chmod(0o755)
        os.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        self.turned_away: deque[Any] = deque()  # the jobs that found the queue full
        self.last_in_queue = time.monotonic()  # when a job of this run last was
        _keep_slurm_conf_for_srun()
        conf = {name: os.environ[name] for name in os.environ.keys() & {"SLURM_CONF"}}
        super().__init__(workflow, logger)  # inside a Slurm job, this drops every SLURM_ variable
        os.environ |= conf
        NOTES.mkdir(parents=True, exist_ok=True)

    def finished_note(self, job: Any) -> Path:
        return Path(self.tmpdir, f"{job.jobid}.finished")

    def get_job_exec_suffix(self, job: Any) -> str:
        return f"touch {shlex.quote(str(self.finished_note(job)))}"

    def queue(self) -> dict[str, list[str]] | None:
        """The state and the reason of each job of this run, or None if Slurm does not answer."""
        clusters = [f"--clusters={','.join(self._submitted_job_clusters)}"]
        listing = ask_slurm(
            *("squeue", "--all", "--states=all", "--noheader", "--format=%i|%T|%r"),
            f"--name={self.run_uuid}",
            *(clusters if self._submitted_job_clusters else []),
        )
        if listing is None:
            return None
        rows = (line.strip().split("|", 2) for line in listing.splitlines() if "|" in line)
        return {row[0]: row[1:] for row in rows}

    def _report_job_submission_threadsafe(self, job_info: Any) -> None:
        self.last_in_queue = time.monotonic()
        super()._report_job_submission_threadsafe(job_info)

    def _report_job_error_threadsafe(self, job_info: Any, msg: str) -> None:
        """The plugin calls this when sbatch refuses a job."""
        if not QUEUE_IS_FULL.search(msg):
            super()._report_job_error_threadsafe(job_info, msg)
        elif time.monotonic() - self.last_in_queue > PATIENCE_SECONDS:
            self.give_up(job_info, msg)
        else:
            self.logger.info(f"Slurm takes no more jobs now, so job {job_info.job.jobid} waits.")
            self.turned_away.append(job_info.job)

    def submit_those_turned_away(self) -> None:
        while waiting := len(self.turned_away):
            self.run_job(self.turned_away.popleft())
            if len(self.turned_away) >= waiting:  # the queue is still full
                return

    def give_up(self, info: Any, message: str) -> None:
        """Another attempt would fare no better, and must not get round a hold."""
        info.job.attempt = info.job.restart_times + 1
        self.report_job_error(info, message)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        if active_jobs:
            self.last_in_queue = time.monotonic()
        queue = self.queue() if active_jobs else None
        waiting = [info for info in active_jobs if queue is None or not self.settle(info, queue)]
        self.submit_those_turned_away()
        pause = self.workflow.executor_settings.init_seconds_before_status_checks
        if waiting and len(waiting) == len(active_jobs):
            pause = min(self.next_seconds_between_status_checks + pause / 4, LONGEST_PAUSE_SECONDS)
        self.next_seconds_between_status_checks: float = pause
        for info in waiting:
            yield info

    def settle(self, info: Any, queue: dict[str, list[str]]) -> bool:
        """Act on a job that has ended, and say whether it has."""
        slurm_id, log = info.external_jobid, info.aux["slurm_logfile"]
        state, reason = queue.get(slurm_id, [FORGOTTEN, ""])
        if state == "COMPLETED" or (state == FORGOTTEN and self.finished_note(info.job).exists()):
            self.report_job_success(info)
            if not self.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
        elif state in TAKEN_AWAY or (
            state in (*FAILED, FORGOTTEN) and paused_note(slurm_id).exists()
        ):
            why = state if state in TAKEN_AWAY else "out of time"
            self.logger.info(f"Slurm job {slurm_id} is {why}, and is submitted again.")
            paused_note(slurm_id).unlink(missing_ok=True)
            self.run_job(info.job)
        elif state in (*FAILED, FORGOTTEN):
            self.report_job_error(info, f"Slurm job {slurm_id} is {state}. ", aux_logs=[str(log)])
        else:
            return state in WAITING and self.settle_waiting(info, reason)
        return True

    def settle_waiting(self, info: Any, reason: str) -> bool:
        slurm_id = info.external_jobid
        waited = time.monotonic() - info.aux.setdefault("first_seen", time.monotonic())
        if reason == UNSPECIFIC and waited < SCHEDULER_SECONDS:
            return False
        if not NEEDS_A_PERSON.fullmatch(reason):
            info.aux.pop("stuck_since", None)
        elif "stuck_since" not in info.aux:
            info.aux["stuck_since"] = time.monotonic()
            self.logger.warning(
                f"Slurm job {slurm_id} will not start by itself ({reason}). It is cancelled if "
                f"that lasts {PATIENCE_SECONDS // 60} minutes."
            )
        stuck = time.monotonic() - info.aux.get("stuck_since", float("inf")) > PATIENCE_SECONDS
        if BOTCHED.fullmatch(reason):
            self.report_job_error(info, f"Slurm could not launch job {slurm_id} ({reason}). ")
        elif HOPELESS.fullmatch(reason):
            self.give_up(
                info,
                f"Slurm job {slurm_id} can never start ({reason}); set an account, partition, QoS "
                "and limits in profiles/slurm/site.yaml that your cluster allows. ",
            )
        elif stuck:
            self.give_up(
                info,
                f"Slurm job {slurm_id} is still kept from starting ({reason}); run again later. ",
            )
        else:
            return False
        ask_slurm("scancel", slurm_id)
        return True
