"""Which base models are taken, and that the thesis's tokenizers work from end to end."""

import json

import numpy as np
import pytest
import torch
from support.models import (
    CPU,
    SMOLLM,
    add_plain_tokens,
    fetched,
    random_examples,
    random_model,
    write_llama,
)
from support.stages import Stages
from support.vocabularies import write_code_llama_tokenizer, write_llama_3_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from ketsmith.errors import KetsmithError
from ketsmith.llm.base import miniature
from ketsmith.llm.base.preflight import check_base_models
from ketsmith.llm.encoding.codec import Codec
from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.pretrained import load_pretrained, open_up
from ketsmith.llm.sampling.cache import PlainCache
from ketsmith.llm.sampling.generate import complete_in_batches
from ketsmith.llm.settings import Decoding, Source
from ketsmith.llm.training.loss import summed_loss

SHAPE = {"vocab_size": 300, "hidden_size": 32, "intermediate_size": 48, "head_dim": 8}
SHAPE |= {"num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2}
SHAPE |= {"initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
UNCAPPED = {"attn_logit_softcapping": None, "final_logit_softcapping": None}
LINEAR = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
LINEAR |= {"linear_num_value_heads": 4}
MAMBA = {"mamba_d_ssm": 32, "mamba_n_heads": 4, "mamba_d_head": 8, "mamba_d_state": 8}
MAMBA |= {"mamba_chunk_size": 16}
LENGTH = 60
both_precisions = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])


def model_of(kind, dtype, **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **SHAPE | settings)
    return AutoModelForCausalLM.from_config(config, dtype=dtype).eval()


@both_precisions
@pytest.mark.parametrize(
    ("kind", "plain", "special"),
    [
        ("lfm2", {}, {"layer_types": ["conv", "conv", "full_attention", "conv"]}),
        ("qwen3_5_text", LINEAR | {"layer_types": ["full_attention"] * 4}, LINEAR),
        ("gemma2", UNCAPPED, UNCAPPED | {"final_logit_softcapping": 10.0}),
        ("gemma2", UNCAPPED, UNCAPPED | {"attn_logit_softcapping": 50.0}),
        ("granite", {"logits_scaling": 1.0}, {"logits_scaling": 1.05}),
    ],
)
def test_a_model_is_refused_only_if_it_needs_what_is_not_computed(kind, plain, special, dtype):
    open_up(model_of(kind, dtype, **plain), LENGTH)
    with pytest.raises(KetsmithError, match="needs more than plain causal attention"):
        open_up(model_of(kind, dtype, **special), LENGTH)


@both_precisions
@pytest.mark.parametrize("length", [30, 400])
def test_a_state_space_layer_beside_the_attention_is_refused(dtype, length):
    with pytest.raises(KetsmithError, match="needs more than plain causal attention"):
        open_up(model_of("falcon_h1", dtype, **MAMBA), length)


@pytest.mark.parametrize("window", [2, 5, 12, 30])
@torch.no_grad()
def test_a_sliding_window_gives_the_loss_and_the_samples_of_transformers(window):
    layers = ["sliding_attention", "full_attention"] * 2
    plain, model = (
        model_of("gemma3_text", torch.float32, sliding_window=window, layer_types=layers)
        for _ in "ab"
    )
    for each in (plain, model):
        each.model.embed_tokens.weight *= 0.05  # or it would only repeat its last token
    network, examples = open_up(model, LENGTH), random_examples(4)
    batches = [torch.as_tensor(example.ids)[None] for example in examples]
    loss = sum(plain(ids, labels=ids).loss * (ids.numel() - 1) for ids in batches)
    assert summed_loss(network, examples).item() == pytest.approx(loss.item(), rel=1e-5)
    prompts, draws = [e.ids.tolist() for e in examples], np.zeros((4, 1, 14))
    replies = complete_in_batches(
        network, PlainCache(network), prompts, draws, Decoding(top_k=1), [-1]
    )
    for ids, (reply, _) in zip(batches, replies, strict=True):
        whole = torch.cat([ids, torch.tensor([reply])], 1)
        assert plain(whole).logits[0, -15:-1].argmax(1).tolist() == reply


def published_shape(folder, kind, **settings):
    """A config of billions of parameters, as a login node has it before the weights."""
    AutoConfig.for_model(kind, **settings).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["llama", "gpt_neox", "qwen3_moe", "mixtral", "gemma3"])
def test_a_large_model_is_tried_in_miniature(tmp_path, kind, monkeypatch):
    miniature.try_in_miniature(published_shape(tmp_path, kind), kind)
    monkeypatch.setattr(miniature, "merge", lambda adapted: adapted.unload())
    with pytest.raises(KetsmithError, match="cannot be used"):
        miniature.try_in_miniature(tmp_path, kind)


@pytest.mark.parametrize(
    ("kind", "settings", "reason"),
    [
        ("lfm2", {"full_attn_idxs": [2, 5]}, "needs more than plain causal attention"),
        ("qwen3_5_text", {}, "needs more than plain causal attention"),
        ("gemma2", {}, "needs more than plain causal attention"),
        ("phi", {}, "needs more than plain causal attention"),
        ("deepseek_v3", {}, "needs more than plain causal attention"),
        ("falcon", {}, "training and sampling fail with"),
        ("t5", {}, "no causal language model"),
        ("llama", {"quantization_config": {"quant_method": "awq"}}, "is quantised"),
    ],
)
def test_a_model_is_refused_by_its_config_before_any_job(tmp_path, kind, settings, reason):
    with pytest.raises(KetsmithError, match=reason):
        check_base_models([Source(str(published_shape(tmp_path, kind, **settings)), folder=True)])


def test_a_model_with_code_of_its_own_or_no_weights_is_refused_before_any_job(tmp_path):
    write_code_llama_tokenizer(published_shape(tmp_path, "llama"))
    with pytest.raises(KetsmithError, match=r"has no \.safetensors weights"):
        check_base_models([Source(str(tmp_path), folder=True)])
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(own))
    with pytest.raises(KetsmithError, match="cannot read the config"):
        check_base_models([Source(str(tmp_path), folder=True)])


@both_precisions
def test_a_head_with_a_bias_is_refused(dtype):
    open_up(model_of("phi", dtype), LENGTH)
    model = model_of("phi", dtype)
    model.lm_head.bias.data.normal_(0, 0.05)
    with pytest.raises(KetsmithError, match="PhiForCausalLM needs more"):
        open_up(model, LENGTH)


@torch.no_grad()
def test_a_deep_model_is_taken_though_rounding_parts_two_right_answers():
    model = model_of("llama", torch.bfloat16, num_hidden_layers=32, initializer_range=0.5)
    ids, answers = torch.arange(100, 100 + LENGTH)[None], []
    for attention in ("eager", "sdpa"):
        model.set_attn_implementation(attention)
        answers.append(model(ids).logits.float().log_softmax(-1))
    assert (answers[0] - answers[1]).abs().mean() > 0.5
    model.set_attn_implementation("eager")  # as on a GPU, the two ways use different kernels
    open_up(model, LENGTH)
    assert {weight.dtype for weight in model.parameters()} == {torch.bfloat16}


def test_a_real_model_of_30_layers_is_taken_in_bf16():
    model = load_pretrained(fetched(SMOLLM), Hardware(CPU.device, torch.bfloat16))
    model.set_attn_implementation("eager")
    assert open_up(model, 20).model.config.num_hidden_layers == 30


@pytest.mark.parametrize("cut", [False, True])
def test_new_tokens_after_a_token_without_a_row_score_as_they_do_without_the_gap(cut):
    losses = []
    for first_id in (300, 301):
        network = open_up(random_model(), 30)
        add_plain_tokens(network, first_id, [[1, 2], [3], [4, 5]])
        if cut:
            network.cut_head(range(1, 300))
        examples = [Example(e.ids.copy(), 1) for e in random_examples(4)]
        for example in examples:
            example.ids[3:6] = first_id, first_id + 2, first_id + 1
        losses.append(summed_loss(network, examples).item())
        assert network.token_of_column[-4:].tolist() == [299, *range(first_id, first_id + 3)]
    assert losses[0] == losses[1]


@pytest.mark.parametrize("tokens", ["gates", "oracle"])
def test_code_llama_learns_and_writes_new_tokens(tmp_path, tokens):
    base = write_llama(tmp_path / "base-model", write_code_llama_tokenizer, num_hidden_layers=1)
    check_base_models([Source(str(base), folder=True)])
    stages = Stages(tmp_path, base, tokens)
    assert stages.encoding["first_new_id"] == AutoConfig.from_pretrained(base).vocab_size + 1
    losses = stages.train("fp32")["train_loss"]
    assert losses[-1] < losses[0]
    text = "".join(stages.sample(10))
    assert any(token in text for token in stages.encoding["new_tokens"])
    assert "<FILL_ME>" not in text


def test_a_prompt_with_a_token_that_has_no_row_is_refused(tmp_path):
    base = write_llama(tmp_path / "base-model", write_code_llama_tokenizer, num_hidden_layers=1)
    config = json.loads((base / "config.json").read_text())
    (base / "config.json").write_text(json.dumps(config | {"vocab_size": 280}))
    with pytest.raises(KetsmithError, match="for which the model has no embedding"):
        Stages(tmp_path, base)


@pytest.fixture(scope="module")
def llama_3(tmp_path_factory):
    shape = {"num_hidden_layers": 1, "hidden_size": 16}
    return write_llama(tmp_path_factory.mktemp("llama-3"), write_llama_3_tokenizer, **shape)


def test_a_llama_3_sample_has_the_ids_that_metas_own_tests_expect(llama_3):
    codec = Codec(llama_3)
    turns = ["This is a response.", "This is a test sentence."]
    (prompt,), (answer,) = codec.encode_checked(turns[:1], turns[1:], "Llama 3")
    user, assistant = [128006, 882, 128007, 271], [128006, 78191, 128007, 271]
    assert prompt == [128000, *user, 2028, 374, 264, 2077, 13, 128009, *assistant]
    assert answer == [2028, 374, 264, 1296, 11914, 13, 128009]
    assert codec.stop_ids == [128001, 128009]


def test_llama_3s_vocabulary_takes_the_oracle_recipe(llama_3, tmp_path):
    stages = Stages(tmp_path, llama_3, "oracle")
    assert stages.encoding["first_new_id"] == 128_256
    losses = stages.train()["train_loss"]
    assert losses[-1] < losses[0]
    assert any(token in "".join(stages.sample()) for token in stages.encoding["new_tokens"])


@pytest.mark.parametrize("length", [3, 8, 11])
def test_a_model_is_taken_however_short_its_samples(length):
    assert open_up(random_model(), length).first_new_id == 300
