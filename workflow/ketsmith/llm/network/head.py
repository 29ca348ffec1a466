"""Logits, a chunk of rows at a time: all of them at once would dwarf the rest of the memory."""

import torch
from torch import Tensor

LOGITS_PER_CHUNK = {"cpu": 2**23, "cuda": 2**27}


class ChunkedHead:
    """One buffer serves every chunk: on a CPU, fresh memory costs half as much as the product."""

    def __init__(self, weight: Tensor, rows: int) -> None:
        self.weight = weight
        self.rows = max(1, min(rows, LOGITS_PER_CHUNK[weight.device.type] // len(weight)))
        self.buffer = weight.new_empty(self.rows, len(weight))

    def __call__(self, hidden: Tensor) -> Tensor:
        """fp32 logits, which the next call may overwrite."""
        out = self.buffer[: len(hidden)]
        return torch.mm(hidden.to(self.weight), self.weight.T, out=out).float()
