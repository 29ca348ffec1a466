"""An upgrade retrains and resamples nothing, unless the mathematics has changed."""

import inspect
import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import golden
from support.models import write_model
from support.project import REPOSITORY, Project, compile_code, compiled_checkout, wait_for
from support.vocabularies import write_code_llama_tokenizer

from ketsmith.commands.ask_model import _replies
from ketsmith.commands.stored_run import find_run
from ketsmith.errors import DamagedWeights
from ketsmith.files import read_json
from ketsmith.generators.registry import GENERATORS
from ketsmith.jobs import garbage
from ketsmith.jobs.code_hash import RELEASED_FILE, code_hash
from ketsmith.recipes.registry import RECIPES

FIRST_RELEASE, SECOND_RELEASE = "efc3059", "2b088ac"
GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
LATER = [name for name in GOLDEN if "unreserved" in name or "fidelity" in name]
RELEASED = read_json(RELEASED_FILE)["stages"]
COSTLY = ("pool", "dataset", "oracle", "fetch", "encode", "train", "stepwise", "sample", "propose")
STEPWISE, SHARD = "stepwise-random-2q-seed0", "validation/shard-1-of-1.parquet"
# Python runs this as it starts, so that the jobs of an old release start as quickly as today's.
QUICK_START = f"{inspect.getsource(garbage)}\ncollect_garbage_sparingly()\n"
TARGETS = [
    *(f"results/golden/{name}" for name in GOLDEN if name.startswith("samples/")),
    *(f"results/golden/{name}" for name in golden.BESIDE_SAMPLES),
]


def set_up(project, model_folder):
    shutil.copytree(model_folder, project.folder / "base")
    project.configure(**golden.STUDY)
    return project


def test_the_table_of_releases_knows_todays_code():
    behind = [name for name, stage in RELEASED.items() if stage["hash"] != code_hash(name.split())]
    assert not behind, 'see "Changing a costly stage" in docs/architecture.md'


def key_of(job):
    return " ".join(sorted(set(job.code_names)))


@pytest.mark.slow
def test_the_table_has_every_costly_stage_with_every_variant(tmp_path):
    """One that it lacked would count as edited, and run again after an upgrade."""
    project = Project.create(tmp_path)
    trained = [
        {"recipe": name, "control": control, "reinforce": [False, True]}
        for name, recipe in RECIPES.items()
        for control in ["none", *recipe.controls]
        if recipe.trains
    ]
    # `prepare` gets better from release to release, so it is not pinned, nor `constant`, whose
    # circuit it writes.
    pinned = list(GENERATORS.keys() - {"prepare", "constant", "rotations"})
    others = [{"generator": pinned, "target_set": "named"}, {"teacher": pinned}]
    project.configure(experiments={"extra": trained + others})
    stages = {*COSTLY, "targets", "unreserved", "forget", "seen", "probe", "anatomy", "plateau"}
    stages |= {"unshown", "reserve", "reinforce", "ask"}
    keys = {key_of(job) for job in project.jobs() if job.stage in stages}
    keys = {key for key in keys if "unitary" not in key}  # no release has had that task
    keys |= {key.replace("sampling.shard", "network.anatomy") for key in keys}
    unpinned = ("baselines.prepare:", "baselines.constant:")
    assert {key for key in keys if not any(name in key for name in unpinned)} == RELEASED.keys()


@pytest.mark.slow
def test_the_mathematics_is_that_which_the_table_of_releases_says(model_folder, tmp_path):
    project = set_up(Project.create(tmp_path, "golden"), model_folder)
    project.configure(experiments={"controls": [golden.LATER]})
    assert {key_of(job) for job in project.jobs(*TARGETS, "models")} <= RELEASED.keys()
    project.build_in_one_process(*TARGETS, "models")
    assert golden.differences(golden.values_of(project.results), GOLDEN) == []


def made_by(release, model_folder, tmp_path):
    """A folder made by a release's `ketsmith init`, which its code runs."""
    code = tmp_path / "code"
    code.mkdir()
    archive = subprocess.run(
        ["git", "archive", release], cwd=REPOSITORY, check=True, capture_output=True
    )
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    (code / "workflow/sitecustomize.py").write_text(QUICK_START)
    compile_code(code / "workflow")
    project = Project(tmp_path / "project", "golden")
    project.folder.mkdir()
    project.env["PYTHONPATH"] = str(code / "workflow")
    project.call("ketsmith", "init", ".")
    return set_up(project, model_folder)


def costly(project, *targets):
    return {job for job in project.stale(*targets) if job.split("/")[0] in COSTLY}


@contextmanager
def cut_short(path):
    whole = path.read_bytes()
    path.write_bytes(whole[:-8] + bytes(8))
    yield
    path.write_bytes(whole)


def assert_weights_are_checked(project, *models):
    for model in models:
        run = project.results / "runs" / model
        ask = partial(_replies, find_run(run), np.array([1, 0, 0, 0j]), 1, seed=0)
        ask()
        weights = min((run / project.manifest(model)["weights"]).glob("*.safetensors"))
        with cut_short(weights), pytest.raises(DamagedWeights):
            ask()


def interrupt(project, model):
    before = set(project.checkpoints())
    target = f"results/golden/runs/{model}/manifest.json"
    snakemake = project.start("snakemake", target, "-c1", "--config", "study=golden")
    wait_for(lambda: set(project.checkpoints()) - before)
    project.kill_all()
    snakemake.wait()
    assert not (project.folder / target).exists()
    project.snakemake("--unlock")


@pytest.mark.slow
def test_a_folder_of_the_first_release_carries_on_with_no_model_retrained(model_folder, tmp_path):
    project, extra = (
        made_by(FIRST_RELEASE, model_folder, tmp_path),
        golden.STUDY["experiments"]["extra"],
    )
    project.snakemake(*TARGETS)
    assert golden.differences(golden.values_of(project.results), GOLDEN) == sorted(LATER)
    # These stepwise models are kept from other states than a new one would be.
    more = [{"seed": 1}, {"generator": "stepwise", "seed": [1, 2], "target_set": "haar"}]
    project.configure(experiments={"extra": extra + more})
    project.snakemake("results/golden/runs/stepwise-random-2q-seed2/manifest.json")
    halves = {
        "train": golden.MODEL.replace("seed0", "seed1"),
        "stepwise": "stepwise-random-2q-seed1",
    }
    for model in halves.values():
        interrupt(project, model)
    stored = project.stored()

    project.env["PYTHONPATH"] = str(compiled_checkout() / "workflow")
    with cut_short(project.results / "datasets/random-2q-40/train.parquet"):
        assert "dataset/random-2q-40" in project.stale("datasets")  # its readers found another
    assert costly(project, "scores", *TARGETS) == {
        *(f"{stage}/{model}" for stage, model in halves.items()),
        f"sample/{halves['train']}/validation/shard-1-of-1",
        *(f"propose/stepwise-random-2q-seed{seed}/haar/shard-1-of-1" for seed in (1, 2)),
        # These give the same circuits, but count their simulator calls by another rule.
        *(f"propose/stepwise-random-2q-seed0/{name}/shard-1-of-1" for name in golden.SETS),
        "propose/baseline-nearest-on-random-2q-40-qasm/validation/shard-1-of-1",
        "propose/baseline-product-on-random-2q-qasm/haar/shard-1-of-1",
    }
    replayed = [job for job in project.jobs("scores") if job.stage in ("stepwise", "seen")]
    assert [len(job.inputs["kept_out"]) for job in replayed] == [1] * 6
    assert "trained again" not in project.snakemake("scores")
    assert stored.items() <= project.stored().items()
    assert [project.manifest(model)["training"]["resumes"] for model in halves.values()] == [1, 1]
    assert len(pd.read_csv(project.results / "summary.csv")) == 12
    assert project.stale("scores", *TARGETS) == set()

    # What no job had read before the upgrade is guarded too.
    with cut_short(project.results / "samples/baseline-random-on-random-2q-qasm" / SHARD):
        assert any(job.startswith("propose/baseline-random") for job in project.stale("scores"))
    assert_weights_are_checked(project, golden.MODEL.replace("thesis", "oracle"), STEPWISE)

    # Another study finds the same models.
    shutil.copy(project.folder / "config/golden.yaml", project.folder / "config/further.yaml")
    further, stored = Project(project.folder, "further"), project.stored()
    further.build_in_one_process("models")
    assert project.stored() == stored

    # Made again from nothing but the checkpoint folder, all is found there.
    stored = project.stored()
    for name in ("base_models", "tokens", "samples"):
        shutil.rmtree(project.results / name)
    for manifest in project.results.glob("runs/*/manifest.json"):
        manifest.unlink()
    project.build_in_one_process(*TARGETS, "models")
    assert project.stored() == stored


@pytest.mark.slow
def test_a_folder_of_the_second_release_redoes_only_what_was_wrong(model_folder, tmp_path):
    project = made_by(SECOND_RELEASE, model_folder, tmp_path)
    write_model(project.folder / "gemma", "gemma3_text", write_code_llama_tokenizer)
    dated = write_model(project.folder / "dated", "llama", write_code_llama_tokenizer)
    template = dated / "chat_template.jinja"
    template.write_text("{{ strftime_now('%F') }}" + template.read_text())
    subsets = {"gates": ["h", "cx", "t"], "qubits": 2, "gate_subsets": True, "pool": 100}
    others = [{"base": "dated"}, {"base": "gemma"}, {"base": "gemma", "recipe": "oracle"}]
    project.configure(
        base_models={name: {"source": f"./{name}"} for name in ("gemma", "dated")},
        circuits={"subsets": subsets},
        experiments={"controls": [golden.LATER], "base_models": others},
    )
    (fidelity,) = (name.split("/")[1] for name in LATER if name.startswith("runs/"))
    wanted = [
        *(name for name in TARGETS if "baseline" not in name and "applications" not in name),
        f"results/golden/runs/{fidelity}/manifest.json",
        "results/golden/pools/subsets-2q.parquet",
        *(job.outputs["manifest"] for job in project.jobs("models") if job.stage == "encode"),
    ]
    project.snakemake(*wanted)
    found = golden.values_of(project.results)
    moved = found.keys() & GOLDEN.keys() & set(golden.differences(found, GOLDEN))
    assert moved == {f"runs/{fidelity}/manifest.json"}
    stored = project.stored()

    project.env["PYTHONPATH"] = str(compiled_checkout() / "workflow")
    receipts = {path: path.read_bytes() for path in project.results.glob("receipts/**/*.json")}
    assert project.stale(*wanted) == {
        f"train/{fidelity}",
        "pool/subsets-2q",
        "encode/dated-random-2q-40-qasm",
        "encode/gemma-oracle-random-2q-40-qasm-compact-oracle-as-tokens",
    }
    assert receipts == {path: path.read_bytes() for path in receipts}
    assert "1 finished model(s) may be trained again" in project.snakemake(*wanted)
    assert project.stale(*wanted) == set()
    assert stored.items() < project.stored().items()
    assert len(project.stored()) == len(stored) + 1
    assert_weights_are_checked(project, golden.MODEL, STEPWISE)
