import json
import shutil

import pytest
from support.models import PYTHIA, SMOLLM, fetched
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

from ketsmith.errors import KetsmithError
from ketsmith.llm.base.preflight import check_base_models
from ketsmith.llm.encoding.codec import Codec
from ketsmith.llm.settings import Source

QUESTION, ANSWER = "Prepare [1+0j, 0+0j].", "Here:\n\n```qasm\nh q[0];\ncx q[0],q[1];\n```"


def test_a_sample_is_what_the_chat_template_gives_up_to_the_end_of_the_turn():
    codec, tokenizer = Codec(fetched(SMOLLM)), AutoTokenizer.from_pretrained(fetched(SMOLLM))
    (prompt,), (answer,) = codec.encode_checked([QUESTION], [ANSWER], SMOLLM)
    turns = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
    assert prompt + answer == tokenizer.apply_chat_template(turns)["input_ids"][:-1]  # less "\n"
    assert (
        prompt == tokenizer.apply_chat_template(turns[:1], add_generation_prompt=True)["input_ids"]
    )
    assert tokenizer.decode(answer[-1]) == "<|im_end|>"


def test_a_template_like_llama_3s_gets_one_bos_and_ends_with_its_end_of_turn(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(fetched(SMOLLM))
    tokenizer.bos_token, tokenizer.eos_token = "<|im_start|>", "<|endoftext|>"
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        "<|im_start|> $A", special_tokens=[("<|im_start|>", 1)]
    )
    tokenizer.chat_template = (
        "{{ bos_token }}{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
    )
    tokenizer.save_pretrained(tmp_path)
    codec = Codec(tmp_path)
    assert codec.tokenizer("x").input_ids[0] == 1
    assert codec.prompts([QUESTION])[0].count(1) == 1
    assert (codec.answers([ANSWER])[0][-1], codec.stop_ids) == (2, [0, 2])


def with_template(folder, template):
    """pythia-14m, with two markers on rows that its pretraining never met."""
    tokenizer = AutoTokenizer.from_pretrained(fetched(PYTHIA))
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|open|>", "<|close|>"]})
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    for name in ("config.json", "model.safetensors"):
        shutil.copy(fetched(PYTHIA) / name, folder)
    return tokenizer


TURNS = "{% for m in messages %}<|open|>{{ m.content }}<|close|>{% endfor %}"


def test_a_turn_ends_with_eos_if_the_head_cannot_write_its_own_end(tmp_path):
    tokenizer = with_template(tmp_path, TURNS)
    close, eos = tokenizer.convert_tokens_to_ids("<|close|>"), tokenizer.eos_token_id
    assert Codec(tmp_path).answers([ANSWER])[0][-1] == eos
    assert Codec(tmp_path).stop_ids == [eos, close]
    assert Codec(tmp_path, cut_head=True).end_id == close
    tokenizer.eos_token = "<|close|>"
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(KetsmithError, match=r"never trained to write '<\|close\|>'"):
        check_base_models([Source(str(tmp_path), folder=True)])
    check_base_models([Source(str(tmp_path), folder=True)], whole_head=[])


def test_an_end_of_turn_that_was_trained_stays_even_if_no_config_names_it(tmp_path):
    for name in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(fetched(SMOLLM) / name)
    codec = Codec(tmp_path)
    assert codec.decode([[codec.end_id]]) == ["<|im_end|>"]


def test_a_prompt_is_the_same_on_every_day(tmp_path):
    with_template(tmp_path, "Today is {{ strftime_now('%B %d, %Y %H:%M') }}." + TURNS)
    codec = Codec(tmp_path)
    assert codec.decode(codec.prompts([QUESTION]))[0].startswith("Today is July 26, 2024 00:00.")


def test_a_gate_line_becomes_one_token_that_decodes_to_its_text():
    codec = Codec(fetched(PYTHIA), ["cx q[0],q[1];\n", "h q[0];\n"])
    _, (answer,) = codec.encode_checked([QUESTION], [ANSWER], PYTHIA)
    assert answer[-4:-2] == [codec.first_new_id + 1, codec.first_new_id]
    assert codec.decode([answer[:-1]]) == [ANSWER]


def test_a_tokenizer_that_drops_white_space_is_reported(tmp_path):
    shutil.copy(fetched(PYTHIA) / "config.json", tmp_path)
    spec = json.loads((fetched(PYTHIA) / "tokenizer.json").read_text())
    spec["normalizer"] = {"type": "Replace", "pattern": {"String": "\n"}, "content": ""}
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    config = {"tokenizer_class": "TokenizersBackend", "eos_token": "<|endoftext|>"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    with pytest.raises(KetsmithError, match=r"garbles samples.*install another release"):
        check_base_models([Source(str(tmp_path), folder=True)])
