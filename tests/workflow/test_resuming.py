"""No interruption loses work, changes a result or lets two jobs write one checkpoint."""

import os
import resource
import shutil
import signal

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from support.project import wait_for

pytestmark = pytest.mark.slow
RUN = "thesis-tiny-random-2q-40-qasm-r2-seed0"
TRAIN, SAMPLE = f"train/{RUN}", f"sample/{RUN}/validation/shard-1-of-1"
SAME = ("final_weights_digest", "best_weights_digest", "best_step", "train_loss", "validation_loss")


def outcome(project):
    return {key: project.manifest(RUN)["training"][key] for key in SAME}


def texts(project):
    samples = pd.read_parquet(project.results / "samples" / RUN / "validation")
    return samples.set_index(["target_id", "repeat", "sample"])["text"].sort_index()


def start_training(project):
    project.jobs("scores")
    job = project.start(*project.launch_command(TRAIN))
    wait_for(project.checkpoints)
    return job


def steps_saved(project):
    curve = project.results / "runs" / RUN / "loss.csv"
    return len(curve.read_text().splitlines()) - 1 if curve.exists() else 0


def test_training_survives_sigkill_and_sigterm_with_the_same_weights(tiny, unbroken):
    tiny.jobs("scores")
    for step, how in (3, signal.SIGKILL), (14, signal.SIGTERM):
        job = tiny.start(*tiny.launch_command(TRAIN))
        wait_for(lambda step=step: steps_saved(tiny) >= step)
        job.send_signal(how)
        assert job.wait() != 0
    tiny.snakemake("models")
    assert tiny.manifest(RUN)["training"]["resumes"] == 2
    assert outcome(tiny) == outcome(unbroken)


def test_a_second_job_is_refused_and_other_settings_start_afresh(tiny):
    first = start_training(tiny)
    first.send_signal(signal.SIGSTOP)
    refusal = tiny.call(*tiny.launch_command(TRAIN), succeed=False)
    assert f"process {first.pid} on" in refusal

    # Another study that trains the same model meets the lock of the checkpoint itself.
    (tiny.folder / "config/twin.yaml").write_bytes((tiny.folder / "config/tiny.yaml").read_bytes())
    refusal = tiny.call("snakemake", "models", "-c2", "--config", "study=twin", succeed=False)
    assert "is still doing this work" in refusal
    first.kill()
    first.wait()

    tiny.configure(training={"epochs": 1})
    assert "from step 0 of 12" in tiny.snakemake("models")
    assert len(tiny.checkpoints()) == 1  # the first one is still there to be resumed


def test_a_full_disk_leaves_nothing_that_counts_as_done(tiny, unbroken):
    job = start_training(tiny)
    job.kill()
    job.wait()
    (checkpoint,) = tiny.checkpoints()
    before = checkpoint.read_bytes()
    limit = (len(before) // 2,) * 2
    output = tiny.call(
        *tiny.launch_command(TRAIN),
        succeed=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert "free some space" in output
    assert checkpoint.read_bytes() == before
    assert not tiny.checkpoints("models/*/.*.partial")
    tiny.snakemake("models")
    assert outcome(tiny) == outcome(unbroken)


def test_two_processes_keep_the_global_batch_and_stop_together(tiny, unbroken):
    tiny.configure(compute={"gpus": 2})
    job = start_training(tiny)
    job.terminate()
    assert "stopped by SIGTERM" in job.communicate()[0]
    tiny.snakemake("models")
    training = tiny.manifest(RUN)["training"]
    assert (training["processes"], training["resumes"]) == (2, 1)
    assert training["train_loss"] == pytest.approx(outcome(unbroken)["train_loss"], abs=1e-3)
    two, one = (load_file(p.checkpoints("models/*/adapter_model.*")[0]) for p in (tiny, unbroken))
    torch.testing.assert_close(two, one, rtol=0, atol=2e-3)


def test_sampling_resumes_and_shards_do_not_change_it(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    project.configure(sampling={"top_p": 0.002})
    project.jobs("scores")
    earlier = set(project.checkpoints("samples/*/*.parquet"))
    job = project.start(*project.launch_command(SAMPLE))
    done = wait_for(lambda: set(project.checkpoints("samples/*/*.parquet")) - earlier)
    job.kill()
    assert job.wait() != 0
    stamps = {path: path.stat().st_mtime_ns for path in done}
    project.snakemake("scores")
    assert {path: path.stat().st_mtime_ns for path in done} == stamps
    resumed = texts(project)
    assert len(resumed) == 25 * 2 * 2
    assert resumed.nunique() > 50

    project.configure(compute={"shards": 3})
    kept = set(project.checkpoints("samples/*/*.parquet"))
    project.snakemake("scores")
    assert set(project.checkpoints("samples/*/*.parquet")) == kept
    shutil.rmtree(project.folder / "results/checkpoints/samples")
    project.snakemake("scores", "--forcerun", "sample_model")
    assert len(list(project.results.glob("samples/*/validation/*.parquet"))) == 3
    pd.testing.assert_series_equal(texts(project), resumed)


def test_a_queued_job_keeps_its_config_and_refuses_other_code(tiny, unbroken):
    tiny.jobs("scores")
    tiny.configure(training={"epochs": 1})
    tiny.replace("workflow/ketsmith/llm/training/learner.py", "NORM = 1.0", "NORM = 2.0")
    assert "its code changed" in tiny.call(*tiny.launch_command(TRAIN), succeed=False)
    tiny.replace("workflow/ketsmith/llm/training/learner.py", "NORM = 2.0", "NORM = 1.0")
    tiny.call(*tiny.launch_command(TRAIN))
    assert outcome(tiny) == outcome(unbroken)
    assert tiny.stale("models") == {TRAIN}


def test_a_base_model_that_changed_under_a_job_is_refused(tiny, model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path / "base")
    tiny.configure(base_models={"tiny": {"source": "./base"}})
    tiny.snakemake("results/tiny/tokens/tiny-random-2q-40-qasm.json")
    tiny.jobs("scores")
    tiny.replace("base/config.json", '"silu"', '"relu"')
    assert "no longer the file" in tiny.call(*tiny.launch_command(TRAIN), succeed=False)
    assert "fetch/tiny" in tiny.stale("models")


def test_a_queued_job_refuses_data_that_another_run_has_made_anew(tiny):
    tiny.jobs("models")
    queued = dict(tiny.env)
    tiny.snakemake("results/tiny/tokens/tiny-random-2q-40-qasm.json", "--force")
    tiny.env = queued
    assert "has made its input anew" in tiny.call(*tiny.launch_command(TRAIN), succeed=False)


def test_a_damaged_file_is_made_again_or_named(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    part, adapter = (
        project.checkpoints(p)[0] for p in ("samples/*/*.parquet", "*/*/*.safetensors")
    )
    for path in part, project.results / f"receipts/{SAMPLE}.json":
        os.truncate(path, 100)
    project.snakemake("scores")
    pd.testing.assert_series_equal(texts(project), texts(unbroken))

    os.truncate(adapter, 100)
    project.jobs("scores", "--forcerun", "sample_model")
    output = project.call(*project.launch_command(SAMPLE), succeed=False)
    assert f"{adapter.parent.name}/{adapter.name} is damaged" in output
    assert "Traceback" not in output


def test_a_damaged_checkpoint_is_named(tiny):
    job = start_training(tiny)
    job.kill()
    job.wait()
    os.truncate(checkpoint := tiny.checkpoints()[0], 1000)
    output = tiny.call(*tiny.launch_command(TRAIN), succeed=False)
    assert output.splitlines()[-1].endswith(
        f"{checkpoint.relative_to(tiny.folder)} is damaged; restore it, or delete it and run again."
    )


def test_a_gpu_job_without_cuda_fails_and_says_why(tiny):
    tiny.configure(compute={"device": "cuda"})
    tiny.env["CUDA_VISIBLE_DEVICES"] = ""
    assert "this job needs 1 CUDA GPU(s), but" in tiny.snakemake("models", succeed=False)
