"""The factor by which a model's embedding multiplies its rows, as Gemma's does."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM


def scale_of(model: Any) -> float:
    embedding = model.get_input_embeddings()
    if hasattr(embedding, "scalar_embed_scale"):
        return embedding.scalar_embed_scale
    return getattr(embedding, "embed_scale", 1)


def scale_in_config(folder: Path) -> float:
    with torch.device("meta"):
        return scale_of(AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder)))
