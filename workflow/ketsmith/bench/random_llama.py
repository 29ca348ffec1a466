"""A model of Llama-3-8B's shape with random weights, and random tokens for it."""

from dataclasses import replace
from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from ketsmith.llm.encoding.manifest import Encoding, Meaning
from ketsmith.llm.network.hardware import Hardware
from ketsmith.recipes.fidelity.steps import steps_of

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
ANGLES, VECTORS = 40, 840  # in each family of the fidelity recipe's tokens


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


def _vectors(family: str, count: int) -> list[Meaning]:
    return [(family, x, y, z) for x, y, z in np.random.default_rng(0).uniform(-1, 1, (count, 3))]


def made_up_tokens(plain: Encoding, tokens: str, qubits: int) -> tuple[Encoding, list[int]]:
    """About as many new tokens as `oracle` or `tree` has, and the ids of one longest answer."""
    edges = list(permutations(range(qubits), 2))
    names = {
        step: " ".join([step.kind, *map(str, step.qubits)]) for step in steps_of(edges, qubits)
    }
    codes: list[Meaning] = []
    for step, name in names.items():
        turns = np.linspace(-np.pi, np.pi, ANGLES, endpoint=False).tolist()
        codes += [(name, turn) for turn in turns] if step.gates("0") else [(name,)]
    families = [family for family, *_ in codes]
    answer = [families.index(names[step]) for step in steps_of(edges[: qubits - 1], qubits)]
    if tokens == "tree":
        pairs = product("xyz", combinations(range(qubits), 2))
        words = [f"bloch {q}" for q in range(qubits)] + [f"{x} {i} {j}" for x, (i, j) in pairs]
        codes += [code for family in words for code in _vectors(family, VECTORS)]
    encoding = replace(
        plain,
        tokens=tokens,
        new_tokens=[str(code) for code in codes],
        new_token_parts=[[1, 2]] * len(codes),
        new_token_codes=codes,
        head_ids=[0],
    )
    return encoding, [*(plain.first_new_id + index for index in answer), 0]
