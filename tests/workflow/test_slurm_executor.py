"""No way in which a Slurm job can end is awaited for ever. The rules here do next to nothing."""

import shutil
import signal
import sys

import pytest
from support.project import Project, wait_for
from support.slurm import running_cluster

SNAKEFILE = """
from ketsmith.jobs.snakemake import slurm_executor

slurm_executor.use_for_slurm()
slurm_executor.PATIENCE_SECONDS = 6

rule preempted:
    output: "preempted"
    resources: gpu=1, slurm_partition="accelerated", qos="long"
    shell: "if [ -e started ]; then touch {output}; else touch started; sleep 300; fi"

rule paused:
    output: "paused"
    shell: "if [ -e saved ]; then touch {output}; else touch saved; PYTHON -c {config[pause]:q}; fi"

rule too_long:
    output: "too_long"
    resources: runtime=300, slurm_partition="accelerated"
    shell: "touch {output}"

rule too_large:
    output: "too_large"
    retries: 2
    resources: mem_mb=1000, slurm_partition="lean,lean"
    shell: "touch {output}"

rule held:
    output: "held"
    retries: 2
    resources: slurm_extra="--hold"
    shell: "touch {output}"

rule quick:
    output: "quick_{number}"
    shell: "touch {output}"

rule slow:
    output: "slow_{exit}"
    resources: mem_mb=100
    shell: "touch {output}; until [ -e go ]; do sleep 0.2; done; exit {wildcards.exit}"
""".replace("PYTHON", sys.executable)
PAUSE = "from ketsmith.jobs.slurm import requeue; requeue(True); exit(1)"


@pytest.fixture(scope="module")
def cluster():
    with running_cluster(MinJobAge=10) as running:
        yield running


@pytest.fixture
def start(cluster, tmp_path):
    project = Project(tmp_path, "none")
    project.env |= cluster.env | {"PYTHONPATH": ":".join(sys.path)}
    project.env["PATH"] = f"{tmp_path}/bin:{project.env['PATH']}"
    (tmp_path / "Snakefile").write_text(SNAKEFILE + f"\nconfig['pause'] = {PAUSE!r}\n")
    options = ("--executor=slurm", "--jobs=9", "--keep-going", "--retries=0", "--slurm-no-requeue")
    polling = "--slurm-init-seconds-before-status-checks=1"
    started = []

    def start(*targets):
        started.append(project.start("snakemake", *targets, *options, polling, "--verbose"))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def test_preemption_and_a_refused_requeue_cost_no_retry(cluster, start, tmp_path):
    snakemake = start("preempted", "paused")
    wait_for((tmp_path / "started").exists)
    cluster.preempt()
    output = snakemake.communicate(timeout=200)[0]
    assert snakemake.returncode == 0, output
    assert "is PREEMPTED, and is submitted again" in output
    assert "is out of time, and is submitted again" in output
    assert "--qos=long" in output


# The first look at the queue comes before the scheduler's.
EARLY_SQUEUE = """#!/bin/sh
if mkdir looked 2> /dev/null; then
    {squeue} "$@" | sed -E 's/PartitionTimeLimit|MaxMemPerLimit/PartitionConfig/'
else
    {squeue} "$@"
fi
"""


def put_before(command, script, folder, **values):
    (shim := folder / "bin" / command).parent.mkdir()
    shim.write_text(script.format(**{command: shutil.which(command)}, **values))
    shim.chmod(0o755)


def test_a_job_that_cannot_start_fails_and_is_not_tried_again(cluster, start, tmp_path):
    put_before("squeue", EARLY_SQUEUE, tmp_path)
    output = start("too_long", "too_large", "held").communicate(timeout=100)[0]
    assert "can never start (PartitionTimeLimit)" in output
    assert "can never start (MaxMemPerLimit)" in output
    assert output.count("will not start by itself (JobHeldUser)") == 1
    assert "is still kept from starting (JobHeldUser)" in output
    assert output.count("has been submitted") == 3
    wait_for(lambda: not cluster.call("squeue", "--noheader"), 30)


# MaxSubmitJobs takes Slurm's accounting, so this stands in for it.
LIMITED_SBATCH = """#!/bin/sh
exec 9> sbatch.lock && flock 9
if [ "$(squeue --noheader | wc -l)" -ge {limit} ]; then
    echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2 && exit 1
fi
{sbatch} "$@"
"""


@pytest.mark.parametrize(("limit", "finished"), [(1, 2), (0, 0)])
def test_a_full_queue_is_waited_for_but_not_for_ever(start, tmp_path, limit, finished):
    put_before("sbatch", LIMITED_SBATCH, tmp_path, limit=limit)
    output = start("quick_0", "quick_1").communicate(timeout=100)[0]
    assert "Slurm takes no more jobs now" in output
    assert len(list(tmp_path.glob("quick_*"))) == finished, output


def test_a_job_that_slurm_has_forgotten_counts_as_it_ended(cluster, start, tmp_path):
    snakemake = start("slow_0", "slow_1")
    wait_for(lambda: len(list(tmp_path.glob("slow_*"))) == 2)
    snakemake.send_signal(signal.SIGSTOP)
    (tmp_path / "go").touch()
    wait_for(lambda: not cluster.call("squeue", "--noheader", "--states=all"))
    snakemake.send_signal(signal.SIGCONT)
    output = snakemake.communicate(timeout=100)[0]
    assert output.count("is no longer listed.") == 1
    assert "1 of 2 steps" in output
    assert [path.name for path in tmp_path.glob("slow_*")] == ["slow_0"]
