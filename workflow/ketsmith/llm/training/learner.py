"""One optimiser step on a global batch, however many processes and micro-batches share it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import torch
import torch.distributed as distributed
from peft.tuners.lora import ParamWrapper
from torch import Tensor

from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.network import Network
from ketsmith.llm.training.loss import NextTokenLoss
from ketsmith.llm.training.processes import summed_over_processes

MAX_GRADIENT_NORM = 1.0  # the default of transformers' Trainer, as are AdamW's settings
# Larger micro-batches than these are no faster.
MAX_MICRO_BATCH_TOKENS = {"cpu": 4096, "cuda": 8192}


class Loss(Protocol):
    def units(self, example: Example) -> int: ...

    def summed(self, examples: Sequence[Example], done: float) -> Tensor: ...


# A recipe's loss and optimiser. Its rule names it, so that its code counts for its own runs alone.
Objective = Callable[[Network, Iterable[Tensor]], tuple[Loss, torch.optim.Optimizer]]


def next_token(network: Network, weights: Iterable[Tensor]) -> tuple[Loss, torch.optim.Optimizer]:
    return NextTokenLoss(network), torch.optim.AdamW(weights, weight_decay=0, fused=True)


def activation_bytes_per_token(network: Network) -> int:
    """What a token keeps for the backward pass, counted generously."""
    config = network.shape
    inner = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
    if experts := getattr(config, "num_experts_per_tok", None):
        inner += experts * (config.hidden_size + getattr(config, "moe_intermediate_size", inner))
    values = 20 * config.hidden_size + 5 * inner
    return config.num_hidden_layers * values * network.old_rows.element_size()


def fit_in_memory(network: Network, memory: int, longest: int) -> int:
    """The tokens in a micro-batch. If one sample is too much, activations are recomputed."""
    # LoRA on the experts of a mixture is added to a copy of their weights, which a pass keeps.
    copies = sum(m.get_param().nbytes for m in network.modules() if isinstance(m, ParamWrapper))
    tokens = (memory - copies) // activation_bytes_per_token(network)
    if tokens < longest:
        network.model.activation_checkpointing_enable({"use_reentrant": False})
        tokens = memory // activation_bytes_per_token(network)
        tokens *= network.shape.num_hidden_layers // 4
    return max(longest, min(tokens, MAX_MICRO_BATCH_TOKENS[network.device.type]))


class Learner:
    def __init__(
        self, network: Network, hardware: Hardware, longest: int, objective: Objective | None = None
    ) -> None:
        self.network, self.hardware = network.train(), hardware
        self.weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.loss, self.optimizer = (objective or next_token)(network, self.weights.values())
        self.micro_batch_tokens = fit_in_memory(network, hardware.working_memory(network), longest)

    def micro_batches(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """This process's share, with like lengths together so that attention pads little."""
        ordered = sorted(examples, key=lambda example: -len(example.ids))
        if distributed.is_initialized():
            ordered = ordered[distributed.get_rank() :: distributed.get_world_size()]
        while ordered:
            count = max(1, self.micro_batch_tokens // len(ordered[0].ids))
            yield ordered[:count]
            ordered = ordered[count:]

    def mean_loss(self, examples: Sequence[Example], done: float = 1) -> float:
        """The loss when a share `done` of the training is over. Its gradient is accumulated, unless
        gradients are off."""
        units = sum(map(self.loss.units, examples))
        total = torch.zeros((), device=self.network.device)
        for micro_batch in self.micro_batches(examples):
            with self.hardware.autocast():
                loss = self.loss.summed(micro_batch, done) / units
            if loss.requires_grad:
                loss.backward()
            total += loss.detach()
        return summed_over_processes(total).item()

    def step(self, examples: Sequence[Example], rate: float, done: float = 1) -> float:
        loss = self.mean_loss(examples, done)
        weights = list(self.weights.values())
        if distributed.is_initialized():
            parts = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
            total = summed_over_processes(torch.cat([part.flatten() for part in parts]))
            for weight, part in zip(
                weights, total.split([w.numel() for w in weights]), strict=True
            ):
                weight.grad = part.view_as(weight)
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM, foreach=True)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss
