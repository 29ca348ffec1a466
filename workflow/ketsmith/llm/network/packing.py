"""A batch without padding, in which tokens that several sequences start with stand only once.

A causal model's state at a token depends only on the tokens before it, so the sequences are merged
into a prefix tree and each node is computed once. Only attention sees them laid out in full.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def visible(length: int, window: int | None, device: torch.device) -> Tensor:
    """Whether each position sees each other one."""
    everything = torch.ones(length, length, dtype=torch.bool, device=device)
    return everything.tril().triu(1 - (window or length))


class Packed:
    def __init__(self, sequences: Sequence[np.ndarray], device: torch.device) -> None:
        longest = max(map(len, sequences))
        # nodes[s, p] is the node of sequence s at position p. Padding points at node 0: it comes
        # last in its row, so causal attention hides it.
        self.nodes = np.zeros((len(sequences), longest), dtype=np.int64)
        tokens, places = [], []
        count, previous = 0, None
        for row in sorted(range(len(sequences)), key=lambda row: sequences[row].tolist()):
            ids, shared = sequences[row], 0
            if previous is not None:
                overlap = min(len(ids), len(sequences[previous]))
                same = ids[:overlap] == sequences[previous][:overlap]
                shared = int(np.argmin(np.append(same, False)))
                self.nodes[row, :shared] = self.nodes[previous, :shared]
            self.nodes[row, shared : len(ids)] = np.arange(count, count + len(ids) - shared)
            tokens.append(ids[shared:])
            places.append(row * longest + np.arange(shared, len(ids)))
            count, previous = count + len(ids) - shared, row

        self.ids = torch.as_tensor(np.concatenate(tokens), dtype=torch.int64, device=device)
        self.places = torch.as_tensor(np.concatenate(places), device=device)
        self.positions = self.places % longest
        self.layout = torch.as_tensor(self.nodes.ravel(), device=device)

    def spread(self, states: Tensor) -> Tensor:
        """[1, heads, nodes, size] as [sequences, heads, positions, size]."""
        rows = states[0].transpose(0, 1).index_select(0, self.layout)
        return rows.unflatten(0, self.nodes.shape).transpose(1, 2)

    def attend(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        longest = self.nodes.shape[1]
        mask = visible(longest, window, query.device) if window and window < longest else None
        output = scaled_dot_product_attention(
            self.spread(query),
            self.spread(key),
            self.spread(value),
            mask,
            is_causal=mask is None,
            scale=scale,
            enable_gqa=query.shape[1] != key.shape[1],
        )
        return output.transpose(1, 2).flatten(0, 1).index_select(0, self.places)[None]
