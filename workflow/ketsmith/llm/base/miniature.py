"""Try an architecture with what the jobs will do to it, on a narrow copy with random weights.

That takes seconds on a login node and only the model's config. Each job checks the real weights.
"""

import copy
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig
from transformers.models.auto import MODEL_FOR_CAUSAL_LM_MAPPING

from ketsmith.errors import KetsmithError
from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.adapter import attach_lora, merge
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.network import ATTENTION, unsupported
from ketsmith.llm.network.pretrained import (
    FP32_LIMIT,
    POSITIONS_COMPARED,
    distance,
    open_up,
    own_logits,
    trial_sequences,
)
from ketsmith.llm.sampling.cache import PlainCache, cache_bytes_per_token
from ketsmith.llm.training.learner import Learner

LENGTH, VOCABULARY, LAYERS, INNER, EXPERTS = 24, 256, 8, 16, 16
ATTENDING = {"full_attention", "sliding_attention", "chunked_attention"}
MOST_PARAMETERS = 60_000_000  # a config whose sizes go by other names may not shrink


def _narrowed(config: Any) -> None:
    """The size of a head stays, as the rotary embedding's settings may depend on it."""
    settings, layers = vars(config), getattr(config, "num_hidden_layers", 0)
    for name, value in list(settings.items()):
        if isinstance(value, PreTrainedConfig):
            _narrowed(value)
        elif isinstance(value, list) and len(value) == layers and "layer" in name:
            settings[name] = value[:LAYERS]
        elif re.search(r"token_(id|index)$", name) and isinstance(value, int):
            settings[name] = min(value, VOCABULARY - 1)
        elif type(value) is int and "vocab_size" in name:
            settings[name] = VOCABULARY
        elif type(value) is int and re.search("intermediate_size|ffn_|n_inner", name):
            settings[name] = min(value, INNER)
        elif type(value) is int and re.fullmatch(r"(num|num_local|n_routed)_experts", name):
            settings[name] = min(value, EXPERTS)
    if layers > LAYERS:
        config.num_hidden_layers = LAYERS
    heads = getattr(config, "num_attention_heads", None)
    if isinstance(heads, int) and heads > 2 and hasattr(config, "hidden_size"):
        if shared := getattr(config, "num_key_value_heads", None):
            config.num_key_value_heads = 2 if shared == heads else 1
        size = settings.get("head_dim") or config.hidden_size // heads
        config.hidden_size, config.num_attention_heads = 2 * size, 2


@torch.no_grad()
def miniature(config: Any) -> Any | None:
    """None if transformers itself cannot build or run the narrow copy."""
    try:
        _narrowed(config := copy.deepcopy(config))
        with torch.device("meta"):
            if AutoModelForCausalLM.from_config(config).num_parameters() > MOST_PARAMETERS:
                return None
        model = AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
        # A bias of 0 or small logits would hide what is done to them.
        for name, weight in model.named_parameters():
            weight += 0.1 * torch.randn_like(weight) if name.endswith("bias") else 0
        head = model.get_output_embeddings().weight
        head *= 5 / own_logits(model, trial_sequences(LENGTH)).std()
    except Exception:
        return None
    return model


def train_merge_and_sample(model: Any) -> None:
    """Raises unless the samples' logits are those that transformers and peft give."""
    sequences, attention = trial_sequences(LENGTH), model.config._attn_implementation
    network = open_up(model, LENGTH)
    adapted = attach_lora(network, rank=2, alpha=4)
    learner = Learner(network, Hardware(model.device, model.dtype), LENGTH)
    learner.step([Example(ids, 1) for ids in sequences], rate=1e-2)
    with torch.no_grad():
        model.eval().set_attn_implementation(attention)
        expected = own_logits(model, sequences)[POSITIONS_COMPARED - 1 :: POSITIONS_COMPARED]
        model.set_attn_implementation(ATTENTION)
        merge(adapted)
        cache_bytes_per_token(network)
        cache = PlainCache(network)
        cache.start([ids[:-3] for ids in sequences], len(sequences), 3)
        for tokens in np.transpose([ids[-3:] for ids in sequences]):
            cache.extend(np.arange(len(sequences)), tokens)
        if not distance(cache.hidden @ network.head().T, expected) <= FP32_LIMIT:
            raise unsupported(type(model).__name__)


def _config(folder: Path, source: str) -> Any:
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (ValueError, OSError) as error:
        reason = str(error).splitlines()[0]
        raise KetsmithError(f"transformers cannot read the config of {source}: {reason}") from None
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise KetsmithError(f"{source} is no causal language model, but a {config.model_type}.")
    if getattr(config, "quantization_config", None):
        raise KetsmithError(f"{source} is quantised; choose the model with its full weights.")
    return config


def try_in_miniature(folder: Path, source: str) -> None:
    config = _config(folder, source)
    with torch.random.fork_rng([]), threadpool_limits(1):
        torch.manual_seed(0)
        try:
            if not ATTENDING.issuperset(getattr(config.get_text_config(), "layer_types", ()) or ()):
                raise unsupported(config.model_type)
            if model := miniature(config):
                train_merge_and_sample(model)
        except KetsmithError as error:
            raise KetsmithError(f"{source} cannot be used: {error}") from None
        except Exception as error:
            raise KetsmithError(
                f"{source} cannot be used: on a small copy of it, training and sampling fail with "
                f"{type(error).__name__} ({str(error).partition(chr(10))[0]})."
            ) from None
