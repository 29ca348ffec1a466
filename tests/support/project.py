"""A throwaway copy of the workflow, code included, that a test may edit and run."""

import atexit
import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from py_compile import PycInvalidationMode

import psutil
import yaml

from ketsmith.jobs.job import read_plan
from ketsmith.study.load import merged

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
CALL_ALL = """
import os, pathlib
from ketsmith.jobs.calling import call
from ketsmith.jobs.job import read_plan
for job in read_plan(pathlib.Path(os.environ["KETSMITH_PLAN"])):
    if job.why:
        call(job)
"""


def wait_for(condition, seconds=300):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "timed out"
        time.sleep(0.05)
    return value


def compile_code(folder):
    """Else each job compiles all that it imports. Checked by hash, as a test's edit may keep a
    file's size and the second of its time."""
    compileall.compile_dir(folder, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)


@cache
def compiled_checkout():
    """A copy of what a study needs of the repository, which no test may edit."""
    folder = Path(tempfile.mkdtemp(prefix="ketsmith-"))
    atexit.register(shutil.rmtree, folder)
    for name in ("config", "envs", "profiles", "workflow"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    shutil.copy(REPOSITORY / "Snakefile", folder)
    compile_code(folder)
    return folder


class Project:
    def __init__(self, folder, study):
        self.folder, self.study = Path(folder), study
        self.results = self.folder / "results" / study
        self.env = {
            **os.environ,
            "PYTHONPATH": str(self.folder / "workflow"),
            "PYTHONDONTWRITEBYTECODE": "1",  # an edit within the same second would go unseen
        }

    @classmethod
    def create(cls, folder, study="smoke"):
        shutil.copytree(compiled_checkout(), folder, dirs_exist_ok=True)
        return cls(folder, study)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, self.study)

    def configure(self, **changes):
        path = self.folder / "config" / f"{self.study}.yaml"
        current = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(yaml.safe_dump(merged(current, changes)))

    def replace(self, path, old, new):
        path = self.folder / path
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def start(self, program, *arguments, output=subprocess.PIPE, **options):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def call(self, program, *arguments, succeed=True, **options):
        process = self.start(program, *arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeed, output[-6000:]
        return output

    def snakemake(self, *arguments, succeed=True):
        study = ("--config", f"study={self.study}")
        return self.call("snakemake", *arguments, "--cores", 2, *study, succeed=succeed)

    def ketsmith(self, *arguments, succeed=True):
        return self.call("ketsmith", *arguments, "--config", f"study={self.study}", succeed=succeed)

    def jobs(self, *arguments):
        """Plan as a dry run does. The plan is then the one that `launch_command` runs jobs from."""
        self.env["KETSMITH_PLAN_COPY"] = plan = str(self.folder / ".snakemake/test-plan.json")
        try:
            self.snakemake(*arguments, "--dry-run")
        finally:
            del self.env["KETSMITH_PLAN_COPY"]
        self.env["KETSMITH_PLAN"] = plan
        return read_plan(Path(plan))

    def stale(self, *arguments):
        """The ids of the jobs that a dry run lists."""
        output = self.snakemake(*arguments, "--dry-run")
        return set(re.findall(r"log: \S*results/[^/]+/logs/(.+)\.(?:log|attempt)", output))

    def build_in_one_process(self, *targets):
        """Much faster than Snakemake, as the libraries are imported once. It leaves no receipts."""
        self.jobs(*targets)
        self.call("python", "-c", CALL_ALL)

    def launch_command(self, job_id):
        log = f"results/{self.study}/logs/{job_id}.attempt"
        return "python", "-P", self.folder / "workflow/ketsmith/jobs/launch.py", log

    def processes(self, job_id=None):
        here = [
            p for p in psutil.process_iter(["cmdline", "cwd"]) if p.info["cwd"] == str(self.folder)
        ]
        wanted = job_id and [self.launch_command(job_id)[-1]]
        return [p for p in here if not job_id or p.info["cmdline"][-1:] == wanted]

    def kill_all(self):
        while running := self.processes():
            for process in running:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def stored(self):
        """When each finished model and each batch of samples was written."""
        kinds = ("adapter_model.safetensors", "policy.safetensors", "*.parquet")
        files = (path for kind in kinds for path in self.checkpoints(f"*/*/{kind}"))
        return {path: path.stat().st_mtime_ns for path in files}

    def manifest(self, run):
        return json.loads((self.results / "runs" / run / "manifest.json").read_text())

    def checkpoints(self, pattern="models/*/checkpoint.safetensors"):
        return list((self.folder / "results/checkpoints").glob(pattern))
