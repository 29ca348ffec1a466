"""A model of Llama-3-8B's shape with random weights, and random tokens for it."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from ketsmith.generators.llm.network.hardware import Hardware

LLAMA_3_8B = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}
TINY = dict(zip(LLAMA_3_8B, (512, 32, 64, 2, 4, 2), strict=True))
# Random weights spread their probability evenly, which no fine-tuned model does. At this spread
# of the logits, the nucleus holds a few tokens.
LOGIT_SPREAD = 10


def write_random_llama(folder: Path, shape: dict[str, int], hardware: Hardware) -> None:
    """In shards of the size that Llama 3 is published in."""
    config = LlamaConfig(
        **shape, max_position_embeddings=8192, bos_token_id=None, eos_token_id=None
    )
    torch.manual_seed(0)
    with hardware.device:
        model = AutoModelForCausalLM.from_config(config, dtype=hardware.dtype)
    model.lm_head.weight.data.normal_(0, LOGIT_SPREAD / config.hidden_size**0.5)
    model.save_pretrained(folder, max_shard_size="5GB")


def random_ids(lengths: np.ndarray, vocabulary: int, shared: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    opening = rng.integers(vocabulary, size=shared)
    return [np.append(opening, rng.integers(vocabulary, size=n - shared)) for n in lengths]
