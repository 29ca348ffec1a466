"""The plan: every job of a study, frozen when Snakemake starts.

Jobs read the frozen plan and never the config, so an edit cannot reach one that is queued.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ketsmith.files import digest, read_json, write_json
from ketsmith.jobs.code_hash import code_hash
from ketsmith.jobs.job import Job

PLAN_VARIABLE = "KETSMITH_PLAN"
PLAN_COPY_VARIABLE = "KETSMITH_PLAN_COPY"  # a file that is told where the frozen plan lies


@dataclass
class Plan:
    study: str
    site: dict[str, Any]
    jobs: dict[str, Job] = field(default_factory=dict)
    maker: dict[str, str] = field(default_factory=dict)  # the id of the job behind each output

    @property
    def folder(self) -> Path:
        return Path("results", self.study)

    def add(self, job: Job) -> Job:
        """Add `job`, keyed by its code, its settings and the keys of the jobs that it reads."""
        code = code_hash(job.module)
        upstream = {
            name: [self.jobs[self.maker[path]].key for path in paths if path in self.maker]
            for name, paths in job.inputs.items()
        }
        upstream = {name: keys for name, keys in upstream.items() if keys}
        job = replace(job, code=code, key=digest([code, job.settings, upstream]))
        self.jobs[job.id] = job
        self.maker |= dict.fromkeys(job.outputs.values(), job.id)
        return job

    def of_stage(self, stage: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.stage == stage]

    def freeze(self) -> Path:
        content = asdict(self)
        path = Path(".snakemake/ketsmith/plans", f"{digest(content)}.json").resolve()
        if not path.exists():
            write_json(path, content)
        return path

    @classmethod
    def load(cls, path: Path) -> "Plan":
        content = read_json(path)
        return cls(**{**content, "jobs": {id: Job(**job) for id, job in content["jobs"].items()}})
