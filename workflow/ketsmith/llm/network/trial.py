"""The trial that a card's fast kernel must pass, in each job, before it replaces the plain way.

One operation is tried at a time, on made-up numbers of the model's own shapes. Through a whole
model, two right kernels part by several percent in bf16, and a wrong one could hide in that.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ketsmith.llm.network.network import Attend, Attention, Network
from ketsmith.progress import log

# Of a row's length. Rounding comes to less than half of it.
TOLERANCE = {torch.bfloat16: 0.03, torch.float32: 1e-4}
SHORT_WINDOW, MADE_UP_ROWS = 5, 512

Way = Callable[[], Sequence[Tensor]]


def made_up(like: Tensor, *shape: int, seed: int = 0) -> Tensor:
    """Normal numbers that leave the run's own random numbers alone."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(like)


def with_gradients(output: Tensor, inputs: Sequence[Tensor]) -> list[Tensor]:
    upstream = made_up(output, *output.shape, seed=1)
    return [output.detach(), *torch.autograd.grad(output, inputs, upstream)]


def _departure(found: Tensor, expected: Tensor) -> float:
    """Of the worst row, as one wrong token would be lost in a mean."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return torch.inf
    lengths, errors = expected.float().norm(dim=-1), (found - expected).float().norm(dim=-1)
    return (errors / lengths.maximum(lengths.mean())).nan_to_num(torch.inf).max().item()


def passes(network: Network, kernel: str, fast: Way, plain: Way) -> bool:
    """Whether `fast` gives what `plain` gives. If not, the log says why."""
    expected = plain()
    try:
        departure = max(_departure(*pair) for pair in zip(fast(), expected, strict=True))
        if departure <= TOLERANCE[network.old_rows.dtype]:
            network.kernels.add(kernel)
            return True
        reason = f"its results are off by {departure:.2g} of their size"
    except (AttributeError, RuntimeError, TypeError) as error:
        reason = str(error).partition("\n")[0]
    log.warning(f"not using {kernel} ({reason}); this job takes the plain, slower way.")
    return False


class BareAttention:
    """In a network's place: each kind of attention that it has, with nothing in between."""

    def __init__(self, network: Network) -> None:
        self.device, self.pack, self.old_rows = network.device, network.pack, network.old_rows
        kinds = (
            layer._replace(window=layer.window and SHORT_WINDOW) for layer in network.attentions()
        )
        self.kinds = list(dict.fromkeys(kinds))
        self.states = [
            made_up(self.old_rows, MADE_UP_ROWS, k.heads + 2 * k.key_heads, k.size).requires_grad_()
            for k in self.kinds
        ]

    def attentions(self) -> list[Attention]:
        return self.kinds

    def hidden(self, ids: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        outputs = []
        for layer, (kind, states) in enumerate(zip(self.kinds, self.states, strict=True)):
            of_tokens = states[(7 * ids + positions) % MADE_UP_ROWS].transpose(0, 1)[None]
            query, key, value = of_tokens.split([kind.heads, kind.key_heads, kind.key_heads], 1)
            outputs.append(attend(layer, query, key, value, kind.size**-0.5, kind.window)[0])
        return torch.cat([output.flatten(1) for output in outputs], 1)
