"""A card's kernel for attention over a prefix tree, with no padding and no copy of the queries.

A sequence's own nodes are contiguous, and are the end of that sequence. Flash attention aligns its
causal mask at the end, so only keys and values have to be laid out in full.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ketsmith.llm.network.network import Network
from ketsmith.llm.network.packing import Packed
from ketsmith.llm.network.trial import BareAttention, passes, with_gradients


class Spans(NamedTuple):
    """Which keys each run of queries attends to. The tensors are int32."""

    query_starts: Tensor  # and the end of the last run
    key_starts: Tensor  # as many
    key_counts: Tensor | None  # without it, a run's keys reach to the start of the next
    most_queries: int
    most_keys: int


def flash(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    spans: Spans,
    scale: float,
    causal: bool = False,
    window: int | None = None,
) -> tuple[Tensor, Tensor]:
    """From [token, head, size]: the output, and the log of each softmax's denominator."""
    # The operator behind torch's `varlen_attn`. It is private, and so has to pass a trial.
    output, mass, *_ = torch.ops.aten._flash_attention_forward(
        *(query, key, value, spans.query_starts, spans.key_starts),
        *(spans.most_queries, spans.most_keys),
        dropout_p=0.0,
        is_causal=causal,
        return_debug_mask=False,
        scale=scale,
        window_size_left=window - 1 if window else None,
        window_size_right=0 if window else None,
        seqused_k=spans.key_counts,
    )
    return output, mass.T[..., None]


class _Layout(NamedTuple):
    nodes: Tensor  # the node at each place of the sequences, end to end
    firsts: Tensor  # each node's first place
    copies: Tensor  # all other places
    shared: Tensor  # the nodes that stand there
    copies_of_shared: Tensor  # [shared, copies]


class _LaidOut(torch.autograd.Function):
    """`index_select`, whose backward pass sums the few shared nodes by one small product.

    torch's own must sort to be repeatable, which takes a tenth of a step or more.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, layout: _Layout) -> Tensor:
        ctx.layout = layout
        return states.index_select(0, layout.nodes)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        _, firsts, copies, shared, copies_of_shared = ctx.layout
        gradient = upstream.index_select(0, firsts)
        summed = copies_of_shared.to(upstream) @ upstream.index_select(0, copies).flatten(1)
        gradient[shared] += summed.unflatten(1, upstream.shape[1:])
        return gradient, None


class FlashPacked(Packed):
    def __init__(self, sequences: Sequence[np.ndarray], device: torch.device) -> None:
        super().__init__(sequences, device)
        # A sequence is known by its last node, so one that stands twice counts once.
        rows = [row[: len(ids)] for row, ids in zip(self.nodes, sequences, strict=True)]
        ends, distinct = np.unique([row[-1] for row in rows], return_index=True)
        nodes = np.concatenate([rows[index] for index in distinct])
        firsts = np.unique(nodes, return_index=True)[1]
        copies = np.setdiff1d(np.arange(len(nodes)), firsts)
        shared = np.unique(nodes[copies])
        arrays = nodes, firsts, copies, shared, shared[:, None] == nodes[copies]
        self.in_full = _Layout(*(torch.as_tensor(array, device=device) for array in arrays))

        query_starts = np.append(0, ends + 1)
        key_starts = np.cumsum([0, *(len(rows[index]) for index in distinct)])
        self.spans = Spans(
            torch.as_tensor(query_starts, dtype=torch.int32, device=device),
            torch.as_tensor(key_starts, dtype=torch.int32, device=device),
            None,
            int(np.diff(query_starts).max()),
            self.nodes.shape[1],
        )

    def attend(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        query, key, value = (x[0].transpose(0, 1).to(value.dtype) for x in (query, key, value))
        key, value = _LaidOut.apply(key, self.in_full), _LaidOut.apply(value, self.in_full)
        return flash(query, key, value, self.spans, scale, True, window)[0][None]


@torch.enable_grad()
def use_flash_attention(network: Network) -> None:
    bare = BareAttention(network)
    # Longer than one of the kernel's blocks; a fork, a prefix, a twin and a stranger.
    ids = np.arange(150)
    sequences = [ids, np.append(ids[:40], ids[:70]), ids[:9], ids, ids[::-1][:3]]

    def attended(packing: type[Packed]) -> list[Tensor]:
        packed = packing(sequences, network.device)
        output = bare.hidden(packed.ids, packed.positions, packed.attend)
        return [x.flatten(1) for x in with_gradients(output, bare.states)]

    if passes(network, "flash attention", lambda: attended(FlashPacked), lambda: attended(Packed)):
        network.packing = FlashPacked
