"""Whether a base model's head can write a token at all.

The rows of tokens that pretraining never met all got the same gradients, and end up nearly equal.
LoRA leaves the head frozen, so no fine-tuning can make one of them likelier than the others.
"""

import json
from pathlib import Path

import torch
from safetensors import safe_open

# Of the distance to the nearest row, against that to a typical one. Unused rows of Pythia and
# SmolLM2 are below 0.02, and the end of a turn in SmolLM2-Instruct is above 0.1.
TWIN = 0.05
ROWS_AT_ONCE = 8192


def _declared_ends(folder: Path) -> set[int]:
    """The tokens on which the model's makers say that it stops."""
    configs = (json.loads(path.read_bytes()) for path in folder.glob("*config.json"))
    named = (config.get("eos_token_id") for config in configs)
    return {token for ids in named for token in (ids if isinstance(ids, list) else [ids])}


def is_untrained(folder: Path, token: int, vocabulary: int) -> bool:
    """False too if the folder has no weights, which a model has only once it is fetched."""
    if token in _declared_ends(folder):
        return False
    files = [safe_open(path, "pt") for path in sorted(folder.glob("*.safetensors"))]
    tensors = {name: file.get_slice(name) for file in files for name in file.keys()}  # noqa: SIM118
    tables = [
        name
        for name, tensor in tensors.items()
        if len(shape := tensor.get_shape()) == 2 and shape[0] > max(token, 0.9 * vocabulary)
    ]
    # A model that has no head of its own uses its embedding.
    heads = [name for name in tables if "lm_head" in name or "embed_out" in name]
    if not (found := heads or [name for name in tables if "embed" in name or "wte" in name]):
        return False
    head = tensors[found[0]]
    row, starts = head[token].float(), range(0, head.get_shape()[0], ROWS_AT_ONCE)
    distances = torch.cat([(head[at : at + ROWS_AT_ONCE] - row).norm(dim=1) for at in starts])
    return bool(distances.kthvalue(2).values < TWIN * distances.median())
