"""Snakemake's DAG, with the receipts deciding which of ketsmith's jobs are stale.

Snakemake builds the graph, passes staleness on, and judges every other rule by its usual triggers.
Those will not do for jobs that take days: they miss imported modules and damaged outputs, rerun
after a copy, and are lost with `.snakemake/`. It has no plugin interface for this.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import snakemake.workflow
from pydantic_core import to_jsonable_python
from snakemake.dag import DAG
from snakemake.jobs import Reason
from snakemake.logging import logger
from snakemake_interface_common.exceptions import WorkflowError

from ketsmith.errors import KetsmithError
from ketsmith.jobs.cards import Card, Claim
from ketsmith.jobs.code_hash import code_versions, save_known_modules
from ketsmith.jobs.job import PLAN_COPY_VARIABLE, PLAN_VARIABLE, Code, Job, write_plan
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.receipts import (
    Change,
    Digests,
    Receipt,
    Upgraded,
    changes,
    read_receipt,
    write_receipt,
)
from ketsmith.jobs.snakemake.invocation import cards_to_share

# The shell command of every rule that ketsmith runs and judges.
RUN_STAGE = '"$KETSMITH_PYTHON" -P "$KETSMITH_LAUNCHER" {log:q} 2> {log:q}'


def _never(value: Callable[[], Any]) -> property:
    return property(lambda self: value(), lambda self, ignored: None)


class _ByReceipt(Reason):
    """Why a job runs. Being forced, lacking an output and following another job count as ever."""

    updated_input = _never(set)
    params_changed = input_changed = code_changed = software_stack_changed = _never(bool)
    no_metadata = outdated_metadata = _never(bool)

    def clear(self) -> None:
        super().clear()
        self.changes: list[Change] = []

    def get_names(self) -> Iterator[str]:
        yield from super().get_names()
        if self.changes and not self.missing_output:
            yield "settings, code or data differ from the receipt"

    def __bool__(self) -> bool:
        return super().__bool__() or (bool(self.changes) and not self.finished)

    def __str__(self) -> str:
        own = [] if self.missing_output else [change.text for change in self.changes]
        return "; ".join(filter(None, [super().__str__(), *own]))


def _log_of(job: Any) -> list[str]:
    return list(job.log)


def _limit_gpu_jobs(workflow: Any, cards: tuple[Card, ...]) -> None:
    """So that no job holds cores while it waits for a card. No job then asks for more, either."""
    given = workflow.global_resources.get("gpu").value
    workflow.register_resource("gpu", len(cards) if given is None else min(given, len(cards)))
    if len({card.kind for card in cards}) > 1:
        listing = ", ".join(f"{card.label} ({card.kind})" for card in cards)
        logger.warning(
            f"The GPUs differ: {listing}. A job takes any of them, and results repeat only on one "
            "kind; name those of one kind in CUDA_VISIBLE_DEVICES."
        )


def _describe(job: Any, planned_at: float, cards: tuple[Card, ...]) -> Job:
    (log,), study = job.log, job.rule.pathvars.get("study")
    prefix, found, name = log.partition(f"{study}/logs/")
    if not found:
        raise KetsmithError(f"the log of rule {job.rule.name} must lie under <study>/logs/.")
    params = dict(job.params.items())
    code = {key: params.pop(key) for key in list(params) if isinstance(params[key], Code)}
    machine, workload = params.pop("machine", Machine()), params.pop("workload", None)
    limits = ("mem_mb", "runtime") if job.resources.get("runtime") else ()
    gpus = job.resources.get("gpu")
    return Job(
        results=prefix + study,
        id=name.rpartition(".")[0],
        log=str(log),
        rule=job.rule.name,
        code=code,
        code_version=code_versions(each.name for each in code.values())[0],
        settings=to_jsonable_python(params),
        inputs={
            key: [str(paths)] if isinstance(paths, str) else list(map(str, paths))
            for key, paths in job.input.items()
        },
        outputs={key: str(path) for key, path in job.output.items()},
        machine=machine,
        workload=workload,
        resources={key: job.resources.get(key) for key in limits},
        claim=Claim(gpus, cards) if cards and gpus is not None else None,
        planned_at=planned_at,
    )


class ReceiptDAG(DAG):
    # Called with ketsmith's jobs, and whether this is a dry run, before any job starts.
    before_start: ClassVar[Callable[[list[Job], bool], None]]
    # Gives a receipt today's version of the code, if that would have made the same outputs.
    upgrade: ClassVar[Callable[[Job, Receipt], Receipt]]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Snakemake goes on to add the outputs of interrupted jobs, which should resume.
        self.forced_by_user = set(self.forcefiles)
        self.planned_at, self.digests = time.time(), Digests()
        self.ours: dict[Any, Job] = {}
        self.receipts: dict[Any, Receipt] = {}
        self.cards = cards_to_share(self.workflow)
        if self.cards:
            _limit_gpu_jobs(self.workflow, self.cards)

    def judge_new_jobs(self) -> None:
        new = [job for job in self.jobs if job.rule.shellcmd == RUN_STAGE and job not in self.ours]
        for job in new:
            self.ours[job] = _describe(job, self.planned_at, self.cards)
            stored = read_receipt(self.ours[job], self.digests)
            self.receipts[job] = ReceiptDAG.upgrade(self.ours[job], stored)
        made = {
            path: self.receipts[job].outputs[name]
            for job, described in self.ours.items()
            for name, path in described.outputs.items()
            if name in self.receipts[job].outputs
        }
        for job in new:
            self._reason[job] = reason = _ByReceipt()
            reason.changes = changes(self.ours[job], self.receipts[job], self.digests, made)
        if new:
            self.digests.save()
            save_known_modules()

    async def update_needrun(self, create_inventory: bool = False) -> None:
        try:
            self.judge_new_jobs()
        except (KetsmithError, ModuleNotFoundError) as error:
            raise WorkflowError(str(error)) from None
        await super().update_needrun(create_inventory)

    def is_forced_by_user(self, job: Any) -> bool:
        return job.rule in self.forcerules or not self.forced_by_user.isdisjoint(job.output)

    def cause(self, job: Any) -> str | None:
        """What may make a job's result differ from its last: not that an output went missing."""
        if self.is_forced_by_user(job):
            return "it is forced"
        if job not in self.ours:
            return str(self.reason(job))
        if own := self.reason(job).changes:
            return ", and ".join(change.text for change in own)
        for maker in filter(self.needrun, self.job_dependencies(job)):
            if cause := self.cause(maker):
                name = self.ours[maker].id if maker in self.ours else maker.rule.name
                return cause if cause.startswith("it reads") else f"it reads {name}, where {cause}"
        return None

    def frozen(self, job: Any) -> Job:
        if not self.needrun(job):
            return self.ours[job]
        cause = self.cause(job)
        had_result = self.receipts[job].code or any(Path(path).exists() for path in job.output)
        makers = {
            str(self.ours[maker].receipt): (
                self.planned_at if self.needrun(maker) else self.receipts[maker].planned_at
            )
            for maker in self.job_dependencies(job)
            if maker in self.ours and not self.finished(maker)
        }
        return replace(
            self.ours[job],
            why=cause or "an output is missing",
            replaces=bool(cause and had_result),
            forced=self.is_forced_by_user(job),
            makers=makers,
        )

    def store_upgraded_receipts(self) -> None:
        """Not those of stale jobs: an edit that is undone must find them as they were."""
        for job, receipt in self.receipts.items():
            if isinstance(receipt, Upgraded) and not self.needrun(job) and not self.finished(job):
                write_receipt(self.ours[job], receipt)

    async def postprocess(self, check_initial: bool = False, **options: Any) -> None:
        """Snakemake calls this as it is about to start, and again if a checkpoint adds jobs."""
        await super().postprocess(check_initial=check_initial, **options)
        if not (check_initial or PLAN_VARIABLE in os.environ):
            return
        in_order = (job for level in self.toposorted() for job in sorted(level, key=_log_of))
        jobs = [self.frozen(job) for job in in_order if job in self.ours]
        if copy := os.environ.get(PLAN_COPY_VARIABLE):
            write_plan(Path(copy), jobs)
        if check_initial:
            ReceiptDAG.before_start(jobs, self.workflow.dryrun)
        if not self.workflow.dryrun:
            self.store_upgraded_receipts()
            plan = Path(f".snakemake/ketsmith/plans/{self.planned_at}.json").resolve()
            write_plan(plan, [job for job in jobs if job.why])
            os.environ[PLAN_VARIABLE] = str(plan)

    async def get_outputs_with_changes(self, change_type: Any, **options: Any) -> list[Any]:
        ours = {path: self.reason(job).changes for job in self.ours for path in job.output}
        usual = await super().get_outputs_with_changes(change_type, **options)
        return [path for path in usual if path not in ours] + [
            path
            for path, found in ours.items()
            if Path(path).exists() and str(change_type) in {change.kind for change in found}
        ]


def judge_by_receipts(
    before_start: Callable[[list[Job], bool], None], upgrade: Callable[[Job, Receipt], Receipt]
) -> None:
    ReceiptDAG.before_start, ReceiptDAG.upgrade = before_start, upgrade
    snakemake.workflow.DAG = ReceiptDAG
    os.environ.pop(PLAN_VARIABLE, None)
