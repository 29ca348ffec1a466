"""`ketsmith check`: send short jobs down the path that the long ones take, and report on them."""

import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

from ketsmith.checks.findings import Finding, read_findings
from ketsmith.checks.node import LOGIN_LOCK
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
    if job.stage == "check_cpu":
        return "The CPU partition"
    machine, tokens = job.machine, job.settings["encoding"]["tokens"]
    recipe = f"{machine['recipe']} recipe, {tokens} tokens"
    return f"{machine['base']}, {recipe}, {machine['qubits']} qubits"


def check(arguments: list[str]) -> tuple[str, bool]:
    """The report, and whether all passed."""
    plan, _ = dry_run(["check", *arguments])
    jobs = plan.of_stage("check_cpu") + plan.of_stage("check_model")
    with ExitStack() as held:
        for folder in jobs[0].machine["locked"]:
            held.enter_context(exclusive(Path(folder).expanduser() / LOGIN_LOCK))
        shutil.rmtree(plan.folder / "check", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "check", "--keep-going", *arguments]
        subprocess.run([*command, "--quiet", "rules", "host"], stdout=sys.stderr, check=False)
    found = {title_of(job): findings_of(job) for job in jobs}
    failures = sum(not finding.passed for each in found.values() for finding in each.values())
    closing = "All passed. `ketsmith plan` now prices the study at these speeds."
    if failures:
        closing = f"{failures} failed. The jobs' logs are in {plan.folder}/logs/check_*/."
    return "\n\n".join([*(describe(*pair) for pair in found.items()), closing]), not failures
