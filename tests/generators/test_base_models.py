"""Which base models are taken, and that the thesis's tokenizers work from end to end."""

import json

import pytest
import torch
from support.models import CPU, SMOLLM, fetched, random_examples, random_model, write_llama
from support.stages import Stages
from support.vocabularies import write_code_llama_tokenizer, write_llama_3_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from ketsmith.errors import KetsmithError
from ketsmith.generators.llm.base.preflight import check_base_models
from ketsmith.generators.llm.encoding.codec import Codec
from ketsmith.generators.llm.encoding.example import Example
from ketsmith.generators.llm.network.hardware import Hardware
from ketsmith.generators.llm.network.pretrained import load_pretrained, open_up
from ketsmith.generators.llm.settings import Source
from ketsmith.generators.llm.training.loss import summed_loss

SHAPE = {"vocab_size": 300, "hidden_size": 32, "intermediate_size": 48, "head_dim": 8}
SHAPE |= {"num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2}
SHAPE |= {"initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
UNCAPPED = {"attn_logit_softcapping": None, "final_logit_softcapping": None}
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
        ("mistral", {"sliding_window": LENGTH}, {"sliding_window": LENGTH - 4}),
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
        network.add_tokens(first_id, [[1, 2], [3], [4, 5]])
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
