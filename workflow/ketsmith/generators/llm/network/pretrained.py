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
from ketsmith.generators.llm.network.hardware import Hardware
from ketsmith.generators.llm.network.network import Network, unsupported
from ketsmith.generators.llm.network.packing import Packed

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


def _own_logits(model: Any, ids: np.ndarray) -> Tensor:
    batch = torch.as_tensor(ids[None], device=model.device)
    output = model(batch, logits_to_keep=POSITIONS_COMPARED, use_cache=False)
    return output.logits[0, -POSITIONS_COMPARED:]


def _packed_logits(network: Network, ids: np.ndarray) -> Tensor:
    packed = Packed([np.append(ids[:2], [0] * 8), ids], network.device)
    hidden = network.hidden(packed.ids, packed.positions, packed.attend)
    return hidden[packed.nodes[1, : len(ids)][-POSITIONS_COMPARED:]] @ network.head().T


def _distance(logits: Tensor, others: Tensor) -> float:
    return (logits.float().log_softmax(-1) - others.float().log_softmax(-1)).abs().mean().item()


@torch.no_grad()
def open_up(model: Any, length: int) -> Network:
    """Wrap `model`, having checked at `length` tokens that it still predicts the same.

    Both ways are compared in fp32. In bf16, rounding would hide what a model needs and does not
    get, and would part two right answers further with every layer.
    """
    ids = np.random.default_rng(0).integers(100, 200, size=length)
    with _InFp32():
        expected = _own_logits(model, ids)
    limit = FP32_LIMIT
    if model.dtype == torch.bfloat16:
        limit = SHARE_OF_BF16_NOISE * _distance(_own_logits(model, ids), expected)
    network = Network(model)
    with _InFp32():
        found = _packed_logits(network, ids)
    if not _distance(found, expected) <= limit:
        raise unsupported(type(model).__name__)
    return network
