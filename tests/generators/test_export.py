"""An exported model, of each recipe and of a base model that ties its embedding to its head."""

import json
import shutil

import numpy as np
import pytest
import torch
from peft import AutoPeftModelForCausalLM
from safetensors.torch import load_file
from support.models import PYTHIA, fetched, write_llama, write_model
from support.stages import Stages
from support.vocabularies import write_code_llama_tokenizer
from transformers import AutoTokenizer, GenerationConfig, pipeline

from ketsmith.commands import ask_model
from ketsmith.commands import export as exporting
from ketsmith.commands.export import export
from ketsmith.commands.stored_run import find_run
from ketsmith.errors import KetsmithError
from ketsmith.files import file_digest, read_json, write_json
from ketsmith.jobs.machine import Machine
from ketsmith.llm.network.packing import Packed
from ketsmith.llm.sampling.sampler import Sampler
from ketsmith.llm.settings import Decoding
from ketsmith.llm.trained import Trained
from ketsmith.parquet import read_table

SAMPLED = {"temperature": 0.7, "top_k": 5, "top_p": 1.0, "beams": 1}


def trained_run(tmp_path, tokens, tied):
    write_llama(
        tmp_path / "base", write_code_llama_tokenizer, num_hidden_layers=2, tie_word_embeddings=tied
    )
    stages = Stages(tmp_path / "results/study/runs/model", tmp_path / "base", tokens)
    stages.fit("fp32")
    receipt = {
        "settings": {"decoding": SAMPLED},
        "inputs": {"model": [file_digest(stages.manifest)]},
    }
    write_json(tmp_path / "results/study/receipts/sample/model-top-k/validation/1.json", receipt)
    return stages.folder


@pytest.mark.workflow
@pytest.mark.parametrize(
    ("tokens", "tied"), [("base", False), ("gates", True), ("oracle", True), ("tree", False)]
)
def test_plain_peft_replies_as_ketsmith_does(tmp_path, tokens, tied):
    run = trained_run(tmp_path, tokens, tied).with_name("model-top-k")
    out = tmp_path / "out"
    assert "the same reply" in export(run, out)
    generation = json.loads((out / "generation_config.json").read_text())
    assert (generation["temperature"], generation["top_k"]) == (0.7, 5)

    state = np.array([1, 0, 0, 0j])
    expected = ask_model._replies(find_run(run), state, 20, seed=0)
    for name in ("base", "results"):
        shutil.rmtree(tmp_path / name)
    moved = find_run(out.rename(tmp_path / "moved"))
    assert ask_model._replies(moved, state, 20, seed=0) == expected


MIXTURE = {"num_experts": 4, "num_local_experts": 4, "num_experts_per_tok": 2}
MIXTURE |= {"moe_intermediate_size": 16}


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """Exports a run without trying its example, and moves the folder."""
    monkeypatch.setattr(exporting, "_try_example", lambda folder: facts["reply"])
    facts, write = {}, exporting._write_model
    monkeypatch.setattr(exporting, "_write_model", lambda *a: facts.update(write(*a)) or facts)

    def exported(stages):
        export(stages.folder, tmp_path / "out")
        return (tmp_path / "out").rename(tmp_path / "moved"), facts

    return exported


@torch.no_grad()
def assert_predicts_as_ketsmith(model, stages):
    network = Sampler.of(Trained.read(stages.manifest), stages.parts, Machine("cpu")).network
    ids = np.array(read_table(stages.folder / "tokens")["input_ids"][0].as_py())
    packed = Packed([ids], network.device)
    ours = network.hidden(packed.ids, packed.positions, packed.attend) @ network.head().T
    logits = model(torch.as_tensor(ids)[None]).logits[0]
    theirs = logits[:, network.token_of_column]
    assert (ours.log_softmax(1) - theirs.log_softmax(1)).abs().mean() < 1e-3
    assert np.isin(logits.argmax(1), network.token_of_column).all()
    return network


@pytest.mark.parametrize(
    ("kind", "tokens", "settings"),
    [
        ("llama", "oracle", {}),
        ("gemma3_text", "gates", {"sliding_window": 16}),
        ("gemma3_text", "oracle", {}),
        ("gemma3", "tree", {}),
        ("qwen3_moe", "tree", MIXTURE),
        ("mixtral", "base", MIXTURE),
    ],
)
def test_the_standard_loaders_give_the_model_that_was_trained(
    tmp_path, monkeypatch, exported, kind, tokens, settings
):
    base = write_model(tmp_path / "base", kind, write_code_llama_tokenizer, **settings)
    stages = Stages(tmp_path / "results/study/runs/model", base, tokens)
    stages.fit("fp32")
    folder, _ = exported(stages)
    generate = pipeline("text-generation", str(folder), dtype=torch.float32)
    network = assert_predicts_as_ketsmith(generate.model, stages)
    assert network.new_scale == pytest.approx(32**0.5 if "gemma" in kind else 1)
    monkeypatch.chdir(folder)
    auto = AutoPeftModelForCausalLM.from_pretrained(".", dtype=torch.float32)
    assert_predicts_as_ketsmith(auto, stages)
    never = GenerationConfig.from_pretrained(folder).suppress_tokens
    assert bool(never) == (tokens != "base")
    assert (
        generate.model.generation_config.suppress_tokens
        == auto.generation_config.suppress_tokens
        == never
    )


def test_an_export_of_a_public_model_loads_from_anywhere(tmp_path, exported):
    stages = Stages(tmp_path / "results/study/runs/model", fetched(PYTHIA), "tree")
    stages.fit("fp32")
    manifest = read_json(stages.manifest)
    manifest["encoding"]["base"] |= {"source": PYTHIA, "revision": fetched(PYTHIA).name}
    write_json(stages.manifest, manifest)
    folder, facts = exported(stages)
    auto = AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    assert_predicts_as_ketsmith(auto, stages)
    prompt = facts["question"].join(facts["frame"])
    (said,) = pipeline("text-generation", str(folder))(
        prompt, do_sample=False, return_full_text=False
    )
    assert said["generated_text"] == facts["reply"]


def test_an_exports_template_writes_the_date_of_its_training(tmp_path, exported):
    base = write_model(tmp_path / "base", "llama", write_code_llama_tokenizer)
    template = base / "chat_template.jinja"
    template.write_text("\"{{ strftime_now('%F') }}\"\n" + template.read_text())
    stages = Stages(tmp_path / "results/study/runs/model", base)
    stages.fit("fp32")
    tokenizer = AutoTokenizer.from_pretrained(exported(stages)[0])
    text = tokenizer.apply_chat_template([{"role": "user", "content": "?"}], tokenize=False)
    assert text == '"2024-07-26"\n<s>[INST] ? [/INST]'


def test_the_fidelity_recipes_head_is_not_rounded_to_bf16(tmp_path, monkeypatch):
    write_llama(tmp_path / "base", write_code_llama_tokenizer, num_hidden_layers=2)
    stages = Stages(tmp_path / "results/study/runs/model", tmp_path / "base", "tree")
    stages.fit("bf16")
    monkeypatch.setattr("ketsmith.commands.export._try_example", lambda folder: "")
    export(stages.folder, tmp_path / "out")
    weights = load_file(tmp_path / "out/adapter_model.safetensors")
    assert weights["base_model.model.lm_head.weight"].dtype == torch.float32
    assert "dtype=torch.float32" in (tmp_path / "out/example.py").read_text()


def test_a_run_is_found_with_its_own_sampling_settings(tmp_path):
    model = trained_run(tmp_path, "base", tied=False)
    assert find_run(model.with_name("model-top-k")).decoding == Decoding(**SAMPLED)
    assert find_run(model).decoding == Decoding(top_p=0.9)
    with pytest.raises(KetsmithError, match="holds no trained model"):
        find_run(model.with_name("model-greedy"))
    with pytest.raises(KetsmithError, match="exists, and nothing was written"):
        export(model, tmp_path / "base")
