import fcntl
import shutil
from pathlib import Path

import pytest
import torch
from support.models import PYTHIA, fetched
from support.project import Project
from transformers import AutoModelForCausalLM, LlamaConfig


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker("workflow")
        # Each of these groups goes to one worker, and they are the first two to start. So smoke is
        # built once, and has both cores while the other worker waits for Slurm.
        for fixture in {"finished_smoke", "cluster"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(fixture))
            item.add_marker("slow")


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Gives a folder that the first worker to ask for it fills. Tests only read and copy it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def built_once(name, build):
        folder, done = shared / name, shared / f"{name}.done"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                assert not folder.exists(), f"another worker failed to build {name}"
                folder.mkdir()
                build(folder)
                done.touch()
        return folder

    return built_once


@pytest.fixture(scope="session")
def finished_smoke(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("smoke"))
    project.snakemake()
    return project


@pytest.fixture
def smoke(finished_smoke, tmp_path):
    return finished_smoke.copy(tmp_path)


def write_tiny_llama(folder):
    """A very small Llama with random weights and Pythia's tokenizer."""
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=50304,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
    )
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    for path in fetched(PYTHIA).glob("*token*"):
        shutil.copy(path, folder)


@pytest.fixture(scope="session")
def model_folder(built_once):
    return built_once("model", write_tiny_llama)


def encode_tiny(folder, model_folder):
    project = Project.create(folder, "tiny")
    project.configure(
        circuits={"random": {"qubits": [2], "lengths": [1, 2], "pool": 600, "sizes": [40]}},
        base_models={"tiny": {"source": str(model_folder)}},
        run={"base": "tiny", "size": 40, "rank": 2},
        training={
            "epochs": 3,
            "batch_size": 3,
            "warmup_steps": 2,
            "eval_steps": 10,
            "learning_rate": 0.03,
            "precision": "fp32",
        },
        sampling={"targets": 25, "samples": 2, "repeats": 2, "top_p": 0.001},
        experiments={"scaling": [{}]},
        compute={
            "device": "cpu",
            "gpus": 1,
            "threads": 1,
            "shards": 1,
            "checkpoint_minutes": 0.001,
        },
    )
    project.snakemake(
        "results/tiny/tokens/tiny-random-2q-40-qasm.json",
        "results/tiny/targets/random-2q-validation.parquet",
    )


@pytest.fixture(scope="session")
def encoded_tiny(built_once, model_folder):
    """A study of one model that trains for some seconds, run up to the start of training."""
    return Project(built_once("tiny", lambda folder: encode_tiny(folder, model_folder)), "tiny")


@pytest.fixture
def tiny(encoded_tiny, tmp_path):
    return encoded_tiny.copy(tmp_path)


@pytest.fixture(scope="session")
def unbroken(built_once, encoded_tiny):
    """That study, run on to its scores."""
    folder = built_once("unbroken", lambda folder: encoded_tiny.copy(folder).snakemake("scores"))
    return Project(folder, "tiny")
