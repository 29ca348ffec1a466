"""A card's kernels for the RMS norm and for LoRA. Both pass over memory less often than the plain
way, and need no compiler."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from peft.tuners import lora
from torch import Tensor, nn
from torch.func import functional_call

from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.network import Network
from ketsmith.llm.network.trial import made_up, passes, with_gradients

TRIAL_TOKENS = 64


def _norm(module: Any, states: Tensor) -> Tensor:
    with torch.autocast(states.device.type, enabled=False):  # it would widen the result
        weight = module.weight
        return nn.functional.rms_norm(states, weight.shape, weight, module.variance_epsilon)


class _LoraProduct(torch.autograd.Function):
    """The frozen product accumulates onto LoRA's, so neither is scaled or added by itself."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, frozen: Tensor, bias: Tensor | None, down: Tensor, up: Tensor
    ) -> Tensor:
        narrow = inputs @ down.T
        ctx.save_for_backward(inputs, frozen, down, up, narrow)
        return nn.functional.linear(narrow, up, bias).addmm_(inputs, frozen.T)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        inputs, frozen, down, up, narrow = ctx.saved_tensors
        at_narrow = upstream @ up
        at_inputs = (at_narrow @ down).addmm_(upstream, frozen) if ctx.needs_input_grad[0] else None
        return at_inputs, None, None, at_narrow.T @ inputs, upstream.T @ narrow


def _lora(layer: Any, inputs: Tensor) -> Tensor:
    base = layer.get_base_layer()
    down = layer.lora_A["default"].weight.to(base.weight)
    up = (layer.lora_B["default"].weight * layer.scaling["default"]).to(base.weight)
    flat = inputs.flatten(0, -2).to(base.weight)
    return _LoraProduct.apply(flat, base.weight, base.bias, down, up).unflatten(
        0, inputs.shape[:-1]
    )


@torch.enable_grad()
def _tried(module: Any, hardware: Hardware, forward: Callable[..., Tensor]) -> list[Tensor]:
    """With made-up trainable weights, since half of LoRA's start at zero."""
    weight = module.weight
    trainable = {
        name: (made_up(p, *p.shape) / p.shape[-1] ** 0.5).requires_grad_()
        for name, p in module.named_parameters()
        if "lora_" in name
    }
    inputs = made_up(weight, 1, TRIAL_TOKENS, weight.shape[-1], seed=2).to(hardware.dtype)
    inputs[0, : TRIAL_TOKENS // 4] /= 1000  # here a norm's epsilon counts
    module.forward = partial(forward, module)
    try:
        with hardware.autocast():
            output = functional_call(module, trainable, inputs.requires_grad_())
    finally:
        del module.forward
    found = with_gradients(output, [inputs, *trainable.values()])
    return [x.flatten() if x.dim() == 2 else x for x in found]  # a weight's rows may be very short


def _replace(
    network: Network,
    kernel: str,
    modules: list[Any],
    forward: Callable[..., Tensor],
) -> None:
    """One module of each class and shape is tried."""
    if not modules:
        return
    hardware = Hardware(network.device, network.old_rows.dtype)
    kinds = {(type(module), module.weight.shape): module for module in modules}.values()
    if passes(
        network,
        kernel,
        lambda: [x for module in kinds for x in _tried(module, hardware, forward)],
        lambda: [x for module in kinds for x in _tried(module, hardware, type(module).forward)],
    ):
        for module in modules:
            module.forward = partial(forward, module)


def fuse_norms(network: Network) -> None:
    norms = [m for m in network.modules() if hasattr(m, "variance_epsilon")]
    _replace(network, "the fused norm", norms, _norm)


def fuse_lora(network: Network) -> None:
    adapted = (m for m in network.modules() if isinstance(m, lora.Linear))
    layers = [m for m in adapted if isinstance(m.get_base_layer(), nn.Linear)]
    _replace(network, "fused LoRA", layers, _lora)
