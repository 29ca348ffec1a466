"""`ketsmith report`: every figure and table, from the results that are finished and current."""

from dataclasses import replace
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.jobs.calling import call
from ketsmith.jobs.job import Job

REPORTING = ("summary", "figure", "table", "report")


def write_partial_report(jobs: list[Job]) -> Path:
    """It goes into a folder of its own, so it can never pass for the finished report."""
    if not any(job.stage == "report" for job in jobs):
        raise KetsmithError("a report needs the whole study; name no target.")
    unfinished = [job for job in jobs if job.stage not in REPORTING and not job.finished]
    instead = {path: "" for job in unfinished for path in job.outputs.values()}
    for job in (job for job in jobs if job.stage in REPORTING):
        folder = Path(job.results, "partial")
        instead |= {p: str(folder / Path(p).relative_to(job.results)) for p in job.outputs.values()}
        inputs = {name: [instead.get(p, p) for p in paths] for name, paths in job.inputs.items()}
        outputs = {name: instead[path] for name, path in job.outputs.items()}
        more = {"unfinished": len(unfinished)} if job.stage == "report" else {}
        call(replace(job, inputs=inputs, outputs=outputs, settings=job.settings | more))
    return folder / "report.html"
