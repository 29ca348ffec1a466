"""The device that a job runs on, and how much work fits on it at once."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch

from ketsmith.errors import KetsmithError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
GIB = 2**30
# The CUDA context, fragmentation, one chunk of logits and the optimiser's state.
GPU_RESERVE = 3 * GIB
GPU_USABLE_SHARE = 0.9
CPU_WORKING_MEMORY = 2 * GIB


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    memory_gb: float = 80

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return f"CPU, {torch.get_num_threads()} thread(s)"

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def working_memory(self, model: torch.nn.Module) -> int:
        """The bytes that are left beside the weights, for activations or a cache."""
        if self.device.type != "cuda":
            return CPU_WORKING_MEMORY
        card = torch.cuda.get_device_properties(self.device).total_memory
        return gpu_working_memory(model, min(card, self.memory_gb * GIB))


def gpu_working_memory(model: torch.nn.Module, card_bytes: float) -> int:
    weights = sum(parameter.nbytes for parameter in model.parameters())
    left = int(GPU_USABLE_SHARE * card_bytes - weights - GPU_RESERVE)
    if left <= 0:
        raise KetsmithError(
            f"a GPU of {card_bytes / GIB:.0f} GB is too small for {weights / GIB:.0f} GB of "
            "weights; choose a larger card or a smaller base model."
        )
    return left


def choose_hardware(machine: dict[str, Any], precision: str) -> Hardware:
    index = int(os.environ.get("LOCAL_RANK", 0))
    wanted = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    found = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if machine["device"] == "cuda" and found < wanted:
        cause = (
            f"{found} are usable on this node; check the GPU partition and the driver"
            if torch.version.cuda
            else f"torch {torch.__version__} was built without CUDA; install a CUDA build"
        )
        raise KetsmithError(f"this job needs {wanted} CUDA GPU(s), but {cause}.")
    if machine["device"] == "cpu" or found < wanted:
        return Hardware(torch.device("cpu"), DTYPES[precision])
    torch.cuda.set_device(index)
    if precision == "bf16" and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise KetsmithError(
            f"{torch.cuda.get_device_name(index)} has no bf16; ask for an A100 or a newer card."
        )
    return Hardware(torch.device("cuda", index), DTYPES[precision], machine["gpu_memory_gb"])
