"""The Slurm profile, against a real Slurm."""

import re
import signal

import pytest
from support.project import Project, wait_for
from support.slurm import PROFILE, running_cluster

RUN = "thesis-tiny-random-2q-40-qasm-r2-seed0"


@pytest.fixture
def cluster():
    with running_cluster() as running:
        yield running


def test_each_job_is_granted_what_its_rule_needs(cluster, tmp_path):
    project = cluster.adopt(
        Project.create(tmp_path), time_limit_hours=3, gpu_constraint="fast|big", gpu_qos="long"
    )
    config = project.folder / "config/smoke.yaml"
    config.write_text(config.read_text().partition("\nexperiments:")[0])
    project.configure(
        circuits={"random": {"qubits": [4]}}
        | dict.fromkeys(["furrutter", "selig", "selig-h", "discarded", "literal"]),
        sampling={"targets": 1, "samples": 1, "repeats": 1},
        experiments={"scaling": [{"qubits": 4}]},
        compute={"device": "auto", "threads": 2},
    )
    project.call("snakemake", "scores", *PROFILE, "--config", "study=smoke")
    assert (project.results / "summary.csv").exists()

    granted = {
        job["Comment"].removeprefix("rule_").partition("_wildcards")[0]: (
            job["JobState"],
            job["Partition"],
            job.get("TresPerNode", "").removeprefix("gres:").removeprefix("gres/"),
            job["MinMemoryNode"],
            job["TimeLimit"],
        )
        for job in cluster.jobs()
    }
    assert granted == {
        "draw_pool": ("COMPLETED", "small", "", "4000M", "02:00:00"),
        "choose_targets": ("COMPLETED", "small", "", "6000M", "01:00:00"),
        "encode_dataset": ("COMPLETED", "small", "", "4000M", "01:00:00"),
        "train_model": ("COMPLETED", "accelerated", "gpu:a100-80gb:2", "62.50G", "03:00:00"),
        "sample_model": ("COMPLETED", "accelerated", "gpu:a100-80gb:1", "32000M", "03:00:00"),
        "score_samples": ("COMPLETED", "small", "", "4000M", "03:00:00"),
    }
    assert {(job["Partition"], job["Features"]) for job in cluster.jobs()} == {
        ("small", "(null)"),
        ("accelerated", "fast|big"),
    }
    manifest = project.manifest("thesis-pythia-14m-random-4q-40-qasm-r4-seed0")
    assert manifest["training"]["processes"] == 2


def test_training_outlasts_its_time_limit_an_scancel_and_a_config_edit(cluster, tiny, unbroken):
    tiny.configure(compute={"device": "auto"})
    project = cluster.adopt(tiny, time_limit_hours=1 / 60)
    log = project.folder / "snakemake.log"
    with log.open("w") as output:
        snakemake = project.start(
            "snakemake", "models", *PROFILE, "--config", "study=tiny", output=output
        )

    def saved():
        return [path.stat().st_mtime_ns for path in project.checkpoints()]

    try:
        wait_for(lambda: saved() or snakemake.poll() is not None)
        assert saved(), log.read_text()
        project.configure(training={"epochs": 1})
        # Hold the job until only a quarter of its minute is left, as a long training would.
        (process,) = project.processes(f"train/{RUN}")
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: cluster.jobs()[0]["RunTime"] >= "00:00:52")
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: cluster.jobs()[0]["Restarts"] == "1")
        before = saved()
        wait_for(lambda: saved() != before)
        cluster.call("scancel", cluster.jobs()[0]["JobId"])
        assert snakemake.wait(600) == 0, log.read_text()
    finally:
        snakemake.kill()
    assert [job["JobState"] for job in cluster.jobs()] == ["CANCELLED", "COMPLETED"]
    training, expected = project.manifest(RUN)["training"], unbroken.manifest(RUN)["training"]
    assert training["resumes"] == 2
    assert training["final_weights_digest"] == expected["final_weights_digest"]
    kept = (project.results / f"logs/train/{RUN}.log").read_text()
    assert len(re.findall(r"training on .* from step", kept)) == 3


def test_the_check_passes_on_a_sound_cluster_but_for_too_long_a_time_limit(cluster, tiny):
    tiny.configure(compute={"device": "auto", "gpus": 2})
    cluster.adopt(tiny, time_limit_hours=5)
    arguments = (*PROFILE, "--config", "study=tiny")
    output = tiny.call("ketsmith", "check", *arguments, succeed=False)
    assert re.findall(r"^  FAILED +(.*)", output, re.MULTILINE) == [
        "time limit  'accelerated' allows 4 hours, and jobs ask for 5; lower time_limit_hours in"
    ], output
    assert re.findall(r"^  ok +(\w+)", output, re.MULTILINE) == [
        *("locks", "time", "requeueing", "circuits"),
        *("locks", "driver", "tokenizer", "training", "requeueing"),
        *("repeating", "speed", "sampling"),
    ]
    assert [(job["Partition"], job["Restarts"]) for job in cluster.jobs()] == [
        ("small", "1"),
        ("accelerated", "1"),
    ]
    assert "train, tiny (thesis recipe): `ketsmith check` on CPU" in tiny.ketsmith("plan")
