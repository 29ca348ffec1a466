"""What the rules ask of the plan, in Snakemake's terms."""

import math
import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from ketsmith.errors import KetsmithError
from ketsmith.files import write_text
from ketsmith.jobs.code_hash import PACKAGE
from ketsmith.jobs.job import Job
from ketsmith.jobs.plan import PLAN_COPY_VARIABLE, PLAN_VARIABLE, Plan
from ketsmith.jobs.receipts import current_jobs
from ketsmith.jobs.slurm_executor import use_for_slurm
from ketsmith.study.load import load_study, read_yaml
from ketsmith.study.report_plan import plan_study
from ketsmith.study.stages import STAGES

# Newer than every result, so a job that takes it as an input reruns. Its name is the reason
# that Snakemake prints.
OUTDATED = ".snakemake/ketsmith/settings-code-or-data-changed"
ByWildcards = Callable[[Any], Any]


def _plan(config: Mapping[str, Any]) -> Plan:
    overrides = dict(config)
    if site_file := overrides.pop("site_file", None):
        overrides["site"] = read_yaml(Path(site_file)) | overrides.get("site", {})
    return plan_study(load_study(overrides))


class Wiring:
    command = '"$KETSMITH_PYTHON" -P "$KETSMITH_LAUNCHER" {params.job} 2> {log}'

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        if not workflow.is_main_process:
            self.plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
            return
        try:
            self.plan = _plan(config)
        except KetsmithError as error:
            sys.exit(f"Config error: {error}")
        use_for_slurm()
        conda = any(way.name == "CONDA" for way in workflow.deployment_settings.deployment_method)
        os.environ |= {
            PLAN_VARIABLE: str(self.plan.freeze()),
            "KETSMITH_PYTHON": "python" if conda else sys.executable,
            "KETSMITH_LAUNCHER": str(PACKAGE / "jobs" / "launch.py"),
            "KETSMITH_MAIN_SLURM_JOB": os.environ.get("SLURM_JOB_ID", ""),
        }
        if copy := os.environ.get(PLAN_COPY_VARIABLE):
            write_text(Path(copy), os.environ[PLAN_VARIABLE])
        write_text(Path(OUTDATED), str(time.time_ns()))

    def job(self, stage: str, wildcards: Any) -> Job:
        if (job_id := f"{stage}/{wildcards.name}") not in self.plan.jobs:
            raise KetsmithError(f"the study '{self.plan.study}' has no job {job_id}; add it there.")
        return self.plan.jobs[job_id]

    def names(self, stage: str) -> str:
        """The pattern that a rule's wildcard must match: the names of its planned jobs."""
        names = (job.id.partition("/")[2] for job in self.plan.of_stage(stage))
        return "|".join(name.replace(".", r"\.") for name in names) or "(?!)"

    def outputs(self, stage: str) -> dict[str, str]:
        return {key: str(self.plan.folder / path) for key, path in STAGES[stage].outputs.items()}

    def all_outputs(self, *stages: str) -> list[str]:
        jobs = (job for stage in stages for job in self.plan.of_stage(stage))
        return [path for job in jobs for path in job.outputs.values()]

    def built_on(self, stage: str) -> list[str]:
        """The outputs of the jobs that read those of `stage`."""
        made = set(self.all_outputs(stage))
        readers = (job for job in self.plan.jobs.values() if not made.isdisjoint(job.all_inputs))
        return [path for job in readers for path in job.outputs.values()]

    def log(self, stage: str) -> str:
        """Snakemake wipes this before each attempt, so a job that resumes keeps its own .log."""
        resumes = any(job.machine.get("resumable") for job in self.plan.of_stage(stage))
        return f"{self.plan.folder}/logs/{stage}/{{name}}.{'attempt' if resumes else 'log'}"

    @cached_property
    def current(self) -> set[str]:
        """A job on a cluster node runs whatever the receipts say, so it need not read them."""
        return current_jobs(self.plan) if self.workflow.is_main_process else set(self.plan.jobs)

    def inputs(self, stage: str) -> ByWildcards:
        def of(wildcards: Any) -> list[str]:
            job = self.job(stage, wildcards)
            outputs = [Path(path) for path in job.outputs.values() if Path(path).exists()]
            if not outputs or job.id not in self.current:
                return [*job.all_inputs, OUTDATED if outputs else ancient(OUTDATED)]
            # An input that is newer, but the same in content, was only touched or copied.
            made = min(path.stat().st_mtime for path in outputs)
            touched = {
                p for p in job.all_inputs if Path(p).exists() and Path(p).stat().st_mtime > made
            }
            return [*(ancient(p) if p in touched else p for p in job.all_inputs), ancient(OUTDATED)]

        return of

    def params(self, stage: str) -> dict[str, ByWildcards]:
        return {"job": lambda wildcards: self.job(stage, wildcards).id}

    @cached_property
    def chain_lengths(self) -> dict[str, int]:
        """For each job, the most jobs that must follow it one after another."""
        lengths = dict.fromkeys(self.plan.jobs, 0)
        for job in reversed(self.plan.jobs.values()):  # a job is planned after those that it reads
            for maker in filter(None, map(self.plan.maker.get, job.all_inputs)):
                lengths[maker] = max(lengths[maker], lengths[job.id] + 1)
        return lengths

    def priority(self, stage: str) -> ByWildcards:
        return lambda wildcards: self.chain_lengths[self.job(stage, wildcards).id]

    def threads(self, stage: str) -> ByWildcards:
        # On one machine, two jobs of half the cores get more done than one job of all.
        cores = self.workflow.resource_settings.cores if self.workflow.is_main_process else None
        share = max(1, cores // 2) if cores else math.inf
        return lambda wildcards: min(self.job(stage, wildcards).machine["threads"], share)

    def cpu(self, mem_mb: int, hours: float) -> dict[str, Any]:
        site = self.plan.site
        return {
            "mem_mb": mem_mb,
            "runtime": math.ceil(60 * min(hours, site["time_limit_hours"])),
            "slurm_account": site["account"],
            "slurm_partition": site["cpu_partition"],
            "qos": site["cpu_qos"],
            "constraint": site["cpu_constraint"],
        }

    def gpu(self, stage: str, mem_mb: int, hours: float) -> dict[str, Any]:
        """`mem_mb` is for each process."""
        jobs = self.plan.of_stage(stage)

        def processes(wildcards: Any) -> int:
            return self.job(stage, wildcards).machine.get("processes", 1)

        resources = self.cpu(mem_mb, hours) | {"mem_mb": lambda w: mem_mb * processes(w)}
        if not jobs or jobs[0].machine["device"] == "cpu":
            return resources
        site, card = self.plan.site, self.plan.site["gpu_type"]
        cards = {"gpu": processes, "gpu_model": card}
        if card and not re.fullmatch(r"[\w.]+", card):  # all that the plugin takes as a model
            cards = {"slurm_extra": lambda w: f"--gpus-per-node={shlex.quote(card)}:{processes(w)}"}
        return resources | {
            **cards,
            "nodes": 1,
            "slurm_partition": site["gpu_partition"],
            "qos": site["gpu_qos"],
            "constraint": site["gpu_constraint"],
        }

    def preflight(self, jobs: Iterable[Any]) -> None:
        """Check every base model that is about to be fetched, before any job starts."""
        planned = [self.plan.jobs[job.params.job] for job in jobs if "job" in job.params.keys()]  # noqa: SIM118
        if bases := [job.settings for job in planned if job.stage == "fetch"]:
            from ketsmith.generators.llm.preflight import check_base_models

            try:
                check_base_models(bases)
            except KetsmithError as error:
                sys.exit(f"Base model error: {error}")
