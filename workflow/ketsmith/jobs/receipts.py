"""Receipts record what a job was run with. They, and not timestamps, decide what is stale.

They lie among the results, so the decision survives a copy and the loss of `.snakemake/`.
"""

from functools import cache
from pathlib import Path
from typing import Any

from ketsmith.files import file_digest, read_json, write_json
from ketsmith.jobs.job import Job
from ketsmith.jobs.plan import Plan


def receipt_path(plan: Plan, job: Job) -> Path:
    return plan.folder / "receipts" / f"{job.id}.json"


def read_receipt(plan: Plan, job: Job) -> dict[str, Any]:
    path = receipt_path(plan, job)
    return read_json(path) if path.exists() else {}


def write_receipt(plan: Plan, job: Job, **record: Any) -> None:
    write_json(receipt_path(plan, job), {"code": job.code, "settings": job.settings, **record})


@cache
def _digest_at(path: str, modified_ns: int) -> str:
    return file_digest(Path(path))


def current_digest(path: str) -> str:
    return _digest_at(path, Path(path).stat().st_mtime_ns)


def stamp(path: str) -> dict[str, Any]:
    return {"digest": current_digest(path), "modified_ns": Path(path).stat().st_mtime_ns}


def current_jobs(plan: Plan) -> set[str]:
    """The ids of the jobs that are up to date, as are all those that they read."""
    current: set[str] = set()
    for job in plan.jobs.values():  # a job is planned after those that it reads
        makers = {plan.maker[path] for path in job.all_inputs if path in plan.maker}
        if makers <= current and _matches_receipt(plan, job):
            current.add(job.id)
    return current


def _matches_receipt(plan: Plan, job: Job) -> bool:
    """Whether `job` last finished with its present key, on inputs of their present content."""
    receipt = read_receipt(plan, job)
    if receipt.get("key") != job.key:
        return False
    for path in filter(lambda path: Path(path).exists(), job.all_inputs):
        then = receipt["inputs"].get(path, {})
        untouched = Path(path).stat().st_mtime_ns == then.get("modified_ns")
        if not untouched and current_digest(path) != then.get("digest"):
            return False
    return True
