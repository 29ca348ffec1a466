"""The processes of a job that trains on several cards."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as distributed
from torch import Tensor

from ketsmith.jobs.interruption import Interrupted


@contextmanager
def together(device: torch.device) -> Iterator[None]:
    """Join the job's other processes for the block, unless an outer block has.

    After a failure the others may be waiting, and taking leave of them would hang.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or distributed.is_initialized():
        yield
        return
    if device.type == "cuda":
        distributed.init_process_group("nccl", device_id=device)
    else:
        distributed.init_process_group("gloo")
    try:
        yield
    except Interrupted:  # all stop at the same step
        distributed.destroy_process_group()
        raise
    distributed.destroy_process_group()


def summed_over_processes(tensor: Tensor) -> Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(tensor)
    return tensor
