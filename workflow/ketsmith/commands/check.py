"""`ketsmith check`: send short jobs down the path that the long ones take, and report on them."""

import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

from pydantic import TypeAdapter

from ketsmith.checks.findings import Finding, read_findings
from ketsmith.checks.node import LOGIN_LOCK, locked_folders
from ketsmith.checks.settings import Trial
from ketsmith.commands.dry_run import dry_run
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import exclusive

NEVER_RAN = Finding(
    False,
    "it did not run to its end; Snakemake's messages above say why. If sbatch refused it, mend "
    "profiles/slurm/site.yaml.",
)


def findings_of(job: Job) -> dict[str, Finding]:
    output = Path(next(iter(job.outputs.values())))
    findings = read_findings(output.parent)
    if not output.exists() and all(finding.passed for finding in findings.values()):
        findings["job"] = NEVER_RAN
    return findings


def describe(title: str, findings: dict[str, Finding]) -> str:
    lines = [title]
    for name, finding in findings.items():
        opening = f"  {'ok' if finding.passed else 'FAILED':<6}  {name:<10}  "
        indent = " " * len(opening)
        lines += textwrap.wrap(
            finding.detail,
            100,
            initial_indent=opening,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines)


def title_of(job: Job) -> str:
    if job.rule == "check_cpu":
        return "The CPU partition"
    trial = TypeAdapter(Trial).validate_python(job.settings["trial"])
    return f"{trial.workload.model}, {trial.wording.tokens} tokens, {trial.family.qubits} qubits"


def check(arguments: list[str]) -> tuple[str, bool]:
    """The report, and whether all passed."""
    jobs = [job for job in dry_run(["check", *arguments]) if job.stage == "check"]
    results = Path(jobs[0].results)
    with ExitStack() as held:
        for folder in locked_folders(results, jobs[0].machine):
            held.enter_context(exclusive(folder / LOGIN_LOCK))
        shutil.rmtree(results / "check", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "check", "--keep-going", *arguments]
        subprocess.run([*command, "--quiet", "rules", "host"], stdout=sys.stderr, check=False)
    found = {title_of(job): findings_of(job) for job in jobs}
    failures = sum(not finding.passed for each in found.values() for finding in each.values())
    closing = "All passed. `ketsmith plan` now prices the study at these speeds."
    if failures:
        closing = f"{failures} failed. The jobs' logs are in {results}/logs/check/."
    return "\n\n".join([*(describe(*pair) for pair in found.items()), closing]), not failures
