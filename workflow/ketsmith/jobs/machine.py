"""Where and how fast a job computes. Nothing here decides a result, or makes one stale."""

import os
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Machine:
    device: Literal["cuda", "cpu", "auto"] = "auto"
    gpu_memory_gb: float = 80
    processes: int = 1
    checkpoints: str = "results/checkpoints"
    checkpoint_minutes: float = 15
    online: bool = False
    deadline: float | None = None  # when to save and stop, in epoch seconds


def is_leader() -> bool:
    """Of a job's processes, only the first writes files."""
    return os.environ.get("RANK", "0") == "0"
