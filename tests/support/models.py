"""Small models and data for the tests of training and sampling."""

import shutil
from types import SimpleNamespace

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM, GPT2Config, GPTNeoXConfig, LlamaConfig

from ketsmith.llm.base.fetch import SMALL_FILES, WEIGHTS, download
from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.token_rows import TokenRows

PYTHIA, SMOLLM = "EleutherAI/pythia-14m", "HuggingFaceTB/SmolLM2-135M-Instruct"
CPU = Hardware(torch.device("cpu"), torch.float32)
_SHAPE = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 4, "vocab_size": 300}
_SHAPE |= {"initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 0}
CONFIGS = {
    "llama": lambda: LlamaConfig(**_SHAPE, intermediate_size=48, num_key_value_heads=2),
    "neox": lambda: GPTNeoXConfig(**_SHAPE, intermediate_size=48),
    "gpt2": lambda: GPT2Config(**_SHAPE, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0),
}


def fetched(source):
    return download(source, "main", SMALL_FILES + WEIGHTS)


def write_first_layers(folder, source, layers):
    """A real model with its own tokenizer and template, at a fraction of its cost."""
    shutil.copytree(fetched(source), folder, ignore=shutil.ignore_patterns(*WEIGHTS))
    model = AutoModelForCausalLM.from_pretrained(fetched(source), num_hidden_layers=layers)
    model.save_pretrained(folder)


def random_model(kind="llama"):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(CONFIGS[kind]()).eval()


def random_examples(count, first_scored=1):
    """Sequences that share an opening, among them a duplicate and a prefix of another."""
    rng = np.random.default_rng(0)
    tails = [rng.integers(1, 300, size=rng.integers(6, 25)) for _ in range(count - 2)]
    sequences = [np.concatenate([[5, 6, 7], rng.integers(1, 3, size=2), tail]) for tail in tails]
    return [Example(ids, first_scored) for ids in [*sequences, sequences[0], sequences[1][:-2]]]


def write_model(folder, kind, write_tokenizer, **settings):
    """A tiny random model of any kind. Gemma 3 gets a nested config, and a part for images."""
    shape = _SHAPE | {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
    shape |= {"num_hidden_layers": 2, "vocab_size": write_tokenizer(folder)} | settings
    if kind == "gemma3":
        vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
        vision |= {"num_attention_heads": 2, "image_size": 28, "patch_size": 14}
        shape = {"text_config": shape, "vision_config": vision, "mm_tokens_per_image": 4}
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **shape)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    return folder


def write_llama(folder, write_tokenizer, **shape):
    """A tiny random Llama as the real ones are stored: in bf16, in shards, with its tokenizer."""
    shape = _SHAPE | {"intermediate_size": 48, "num_key_value_heads": 2} | shape
    shape |= {"vocab_size": write_tokenizer(folder), "max_position_embeddings": 8192}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(LlamaConfig(**shape), dtype=torch.bfloat16)
    model.save_pretrained(folder, max_shard_size="40KB")
    return folder


def add_plain_tokens(network, first_id, parts):
    """`parts` holds the old tokens that spell each."""
    network.add_tokens(first_id, TokenRows(network, SimpleNamespace(new_token_parts=parts)))
