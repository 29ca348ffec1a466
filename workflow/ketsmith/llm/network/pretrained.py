"""Loading a base model, and checking that ketsmith's way of running it predicts the same."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers import AutoModelForCausalLM
from transformers.utils.logging import disable_progress_bar

from ketsmith.errors import KetsmithError
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.network import Network, unsupported
from ketsmith.llm.network.packing import Packed

POSITIONS_COMPARED = 8
# Limits on the mean error in log-probability. fp32 rounds 65,536 times as finely as bf16, so a
# sound model stays far below a tenth of its own bf16 noise, however deep it is.
SHARE_OF_BF16_NOISE = 0.1
FP32_LIMIT = 0.01


def load_pretrained(folder: Path, hardware: Hardware) -> Any:
    disable_progress_bar()
    try:
        return AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=hardware.dtype,
            device_map={"": hardware.device},
            use_safetensors=True,
            local_files_only=True,
            use_kernels=False,  # on CUDA, transformers would download code from the Hub and run it
        )
    except torch.OutOfMemoryError:
        raise KetsmithError(
            f"the weights in {folder} do not fit on {hardware.name}; choose a larger card, or one "
            "that no other program uses."
        ) from None


class _InFp32(TorchFunctionMode):
    """Widens each bf16 operand as it is used, so that no fp32 copy of the model is ever held."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        def widened(value: Any) -> Any:
            narrow = isinstance(value, Tensor) and value.dtype == torch.bfloat16
            return value.float() if narrow else value

        return func(*map(widened, args), **{k: widened(v) for k, v in (kwargs or {}).items()})


def own_logits(model: Any, sequences: Sequence[np.ndarray]) -> Tensor:
    """At the last positions of each sequence, by transformers alone."""
    batches = (torch.as_tensor(ids[None], device=model.device) for ids in sequences)
    outputs = (model(b, logits_to_keep=POSITIONS_COMPARED, use_cache=False) for b in batches)
    return torch.cat([output.logits[0, -POSITIONS_COMPARED:] for output in outputs])


def _packed_logits(network: Network, sequences: Sequence[np.ndarray]) -> Tensor:
    packed, layers = Packed(sequences, network.device), []

    def attend(layer: int, query: Tensor, key: Tensor, value: Tensor, *how: Any) -> Tensor:
        if key.shape != value.shape:  # the cache holds the two as one
            raise unsupported(type(network.model).__name__)
        layers.append(layer)
        return packed.attend(layer, query, key, value, *how)

    hidden = network.hidden(packed.ids, packed.positions, attend)
    # A layer that mixes tokens otherwise, as by convolution, would see them as they are packed.
    if layers != list(range(network.shape.num_hidden_layers)):
        raise unsupported(type(network.model).__name__)
    rows = zip(packed.nodes, sequences, strict=True)
    last = np.concatenate([row[: len(ids)][-POSITIONS_COMPARED:] for row, ids in rows])
    return hidden[last] @ network.head().T


def distance(logits: Tensor, others: Tensor) -> float:
    return (logits.float().log_softmax(-1) - others.float().log_softmax(-1)).abs().mean().item()


def trial_sequences(length: int) -> list[np.ndarray]:
    """A long one, and short ones that follow it in a batch: a fork of it, and one by itself."""
    ids = np.random.default_rng(0).integers(100, 200, size=length)
    return [ids, np.append(ids[:2], np.arange(200, 206)), np.arange(210, 218)]


@torch.no_grad()
def open_up(model: Any, length: int) -> Network:
    """Wrap `model`, having checked up to `length` tokens that it still predicts the same.

    Both ways are compared in fp32. In bf16, rounding would hide what a model needs and does not
    get, and would part two right answers further with every layer.
    """
    sequences = trial_sequences(length)
    with _InFp32():
        expected = own_logits(model, sequences)
    limit = FP32_LIMIT
    if model.dtype == torch.bfloat16:
        limit = SHARE_OF_BF16_NOISE * distance(own_logits(model, sequences), expected)
    network = Network(model)
    with _InFp32():
        found = _packed_logits(network, sequences)
    ends = np.cumsum([min(len(ids), POSITIONS_COMPARED) for ids in sequences])[:-1].tolist()
    pairs = zip(found.tensor_split(ends), expected.tensor_split(ends), strict=True)
    if not all(distance(*pair) <= limit for pair in pairs):
        raise unsupported(type(model).__name__)
    return network
