"""Weights that are not as training left them are named, wherever they are read."""

import os
import shutil

import numpy as np
import pytest
from support.families import thesis_family
from support.models import write_llama
from support.stages import Stages
from support.vocabularies import write_code_llama_tokenizer

from ketsmith.commands.ask_model import ask_model
from ketsmith.commands.export import export
from ketsmith.errors import Damaged, DamagedWeights, KetsmithError
from ketsmith.files import read_json, write_json
from ketsmith.generators.stepwise.fit import fit
from ketsmith.generators.stepwise.propose import load_policy
from ketsmith.generators.stepwise.settings import Curriculum, stored_form
from ketsmith.jobs.interruption import OutOfTime
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import Store
from ketsmith.llm.base import random_weights
from ketsmith.llm.base.folder import Fetched, base_folder
from ketsmith.upgrades.stepwise_models import record_stepwise_digests

BELL = np.array([1, 0, 0, 1j]) / 2**0.5


def flip_a_bit(folder, name):
    (path,) = folder.rglob(name)
    content = bytearray(path.read_bytes())
    content[-4] ^= 1
    path.write_bytes(content)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    return write_llama(folder, write_code_llama_tokenizer, num_hidden_layers=1)


@pytest.fixture
def stages(base, tmp_path):
    return Stages(tmp_path / "results/study/runs/model", base, "oracle")


def forget_the_files_digests(stages):
    """As the releases before this check stored a model."""
    (record,) = stages.folder.rglob("training.json")
    training = {key: value for key, value in read_json(record).items() if key != "files"}
    write_json(record, training)
    write_json(stages.manifest, read_json(stages.manifest) | {"training": training})


@pytest.mark.parametrize("earlier_release", [False, True])
@pytest.mark.parametrize("name", ["adapter_model.safetensors", "new_tokens.safetensors"])
def test_a_language_model_with_one_wrong_bit_is_refused(stages, tmp_path, name, earlier_release):
    stages.fit("fp32")
    if earlier_release:
        forget_the_files_digests(stages)
    flip_a_bit(tmp_path, name)
    uses = [
        stages.sample,
        lambda: export(stages.folder, tmp_path / "out"),
        lambda: ask_model(stages.folder, BELL, 2, 0, refine=False),
    ]
    for use in uses if earlier_release else [*uses, lambda: stages.fit("fp32")]:
        with pytest.raises(DamagedWeights):
            use()
    assert not [*tmp_path.rglob("repeat-*"), *tmp_path.glob("out")]
    flip_a_bit(tmp_path, name)
    assert len(stages.sample()) == 6


def test_another_models_sound_weights_are_refused(stages):
    stages.fit("bf16")
    (other,) = stages.folder.glob("checkpoints/models/*")
    stages.fit("fp32")
    shutil.copytree(
        other, stages.folder / read_json(stages.manifest)["weights"], dirs_exist_ok=True
    )
    with pytest.raises(DamagedWeights):
        stages.sample()


def test_a_checkpoint_with_one_wrong_bit_is_not_resumed(stages):
    with pytest.raises(OutOfTime):
        stages.fit("fp32", deadline=0)
    flip_a_bit(stages.folder, "checkpoint.safetensors")
    with pytest.raises(Damaged, match=r"checkpoint\.safetensors is damaged"):
        stages.fit("fp32")
    flip_a_bit(stages.folder, "checkpoint.safetensors")
    assert stages.train("fp32")["resumes"] == 1


def test_a_stepwise_network_with_one_wrong_bit_is_refused(tmp_path):
    curriculum, manifest = Curriculum(thesis_family(2), 8, 2, 0, 0), tmp_path / "manifest.json"

    def train(folder):
        return fit(curriculum, BELL[None], folder, tmp_path / "loss.csv", Machine())

    Store(tmp_path).train_once(manifest, {"settings": stored_form(curriculum)}, train)
    load_policy(manifest)
    flip_a_bit(tmp_path, "policy.safetensors")
    with pytest.raises(DamagedWeights, match=r"policy\.safetensors"):
        load_policy(manifest)


def test_random_weights_with_one_wrong_bit_are_refused(stages, tmp_path):
    files = stages.folder / "base", tmp_path / "random.json", stages.store
    random_weights.run(*files)
    flip_a_bit(tmp_path, "model.safetensors")
    with pytest.raises(KetsmithError, match="no longer the file"):
        base_folder(Fetched.read(tmp_path / "random.json"))
    with pytest.raises(Damaged):
        random_weights.run(*files)


def test_old_stepwise_weights_gain_a_digest_and_can_still_be_trained_again_by_force(tmp_path):
    (folder := Store(tmp_path).model_folder({})).mkdir(parents=True)
    (folder / "policy.safetensors").write_bytes(b"weights")
    write_json(folder / "training.json", {})
    os.utime(folder / "training.json", (1, 1))
    record_stepwise_digests(tmp_path)
    assert list(read_json(folder / "training.json")["files"]) == ["policy.safetensors"]
    assert Store(tmp_path, forced_at=2).model_folder({}) != folder
