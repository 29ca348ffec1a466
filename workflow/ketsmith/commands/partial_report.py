"""`ketsmith report`: every figure and table, from the results that are finished and current."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ketsmith.jobs.plan import Plan
from ketsmith.jobs.receipts import current_jobs

REPORTING = ("summary", "figure", "table", "report")


def write_partial_report(plan: Plan) -> Path:
    """It goes into a folder of its own, so it can never pass for the finished report."""
    folder = plan.folder / "partial"
    available: dict[str, str] = {}
    unfinished, up_to_date = 0, current_jobs(plan)
    for job in plan.jobs.values():
        if job.stage.startswith("check_"):
            continue
        if job.stage not in REPORTING:
            current = job.id in up_to_date and all(Path(p).exists() for p in job.outputs.values())
            available |= {path: path for path in job.outputs.values() if current}
            unfinished += not current
            continue
        outputs = {
            k: str(folder / Path(p).relative_to(plan.folder)) for k, p in job.outputs.items()
        }
        inputs = {
            k: [available[p] for p in paths if p in available] for k, paths in job.inputs.items()
        }
        settings = {**job.settings, "unfinished": unfinished}
        import_module(job.module).run(
            replace(job, inputs=inputs, outputs=outputs, settings=settings)
        )
        available |= {job.outputs[name]: path for name, path in outputs.items()}
    return folder / "report.html"
