"""The key-value cache of many samples that continue a few prompts."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ketsmith.llm.network.network import Network
from ketsmith.llm.network.trial import BareAttention


def cache_bytes_per_token(network: Network) -> int:
    config = network.shape
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return 2 * config.num_hidden_layers * heads * size * network.old_rows.element_size()


class BranchingCache(ABC):
    """Each prompt is cached once. A row holds one continuation, and all rows are equally long.

    A subclass is a kernel: it stores keys and values as suits its device, and attends to them.
    """

    most_rows = sys.maxsize

    def __init__(self, network: Network | BareAttention, most_tokens: float = math.inf) -> None:
        self.network, self.device, self.most_tokens = network, network.device, most_tokens

    def start(self, prompts: Sequence[np.ndarray], max_rows: int, max_length: int) -> None:
        """Forget all else, and read the prompts. `hidden` then has a row for each."""
        self.length, self.max_rows, self.max_length = 0, max_rows, max_length
        self.prompt_lengths = np.array([len(prompt) for prompt in prompts])
        self.prompt_of_row = np.arange(len(prompts))
        self._clear()
        packed = self.network.pack(prompts)

        def attend(layer: int, query: Tensor, key: Tensor, value: Tensor, *how: Any) -> Tensor:
            self._keep_prompts(layer, torch.stack([packed.spread(key), packed.spread(value)]))
            return packed.attend(layer, query, key, value, *how)

        ends = packed.nodes[self.prompt_of_row, self.prompt_lengths - 1]
        self.hidden = self.network.hidden(packed.ids, packed.positions, attend)[self._tensor(ends)]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def extend(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Replace the rows by `parents` continued with `tokens`, and return the row of each.

        `parents` is sorted. A first child keeps its parent's row, so only forks and the rows
        that fill a gap are copied.
        """
        count = len(parents)
        stays = np.append(True, parents[1:] != parents[:-1]) & (parents < count)
        rows = parents.copy()
        rows[~stays] = np.setdiff1d(np.arange(count), parents[stays], assume_unique=True)
        if self.length and not stays.all():
            self._copy_rows(self._tensor(parents[~stays]), self._tensor(rows[~stays]))

        child_of_row = np.argsort(rows)
        self.prompt_of_row = self.prompt_of_row[parents[child_of_row]]
        positions = self.prompt_lengths[self.prompt_of_row] + self.length
        self.length += 1
        self.hidden = self._step(tokens[child_of_row], positions)
        return rows

    @abstractmethod
    def _clear(self) -> None: ...

    @abstractmethod
    def _keep_prompts(self, layer: int, states: Tensor) -> None:
        """`states` is [key or value, prompt, head, place, size]."""

    @abstractmethod
    def _copy_rows(self, source: Tensor, gap: Tensor) -> None: ...

    @abstractmethod
    def _step(self, ids: np.ndarray, positions: np.ndarray) -> Tensor:
        """Add a token to each row, and return its hidden state."""


class PlainCache(BranchingCache):
    """Attention as matrix products, which any device has."""

    def _clear(self) -> None:
        self.prompts: list[Tensor] = []  # for each layer: [key or value, prompt, head, place, size]
        self.rows: list[Tensor] = []  # for each layer: [key or value, row, head, place, size]
        padding = np.arange(self.prompt_lengths.max()) >= self.prompt_lengths[:, None]
        mask = self._tensor(np.where(padding, -np.inf, 0))
        self.prompt_mask = mask[:, None, None].to(self.network.old_rows)

    def _keep_prompts(self, layer: int, states: Tensor) -> None:
        _, _, heads, _, size = states.shape
        self.prompts.append(states.contiguous())
        self.rows.append(states.new_empty(2, self.max_rows, heads, self.max_length, size))

    def _copy_rows(self, source: Tensor, gap: Tensor) -> None:
        for layer in self.rows:
            layer[:, gap, :, : self.length] = layer[:, source, :, : self.length]

    def _step(self, ids: np.ndarray, positions: np.ndarray) -> Tensor:
        self._group_by_prompt()
        self.positions = self._tensor(positions)
        return self.network.hidden(self._tensor(ids), self.positions, self._attend)

    def _group_by_prompt(self) -> None:
        """Seat the rows in a grid [prompt, seat], so that one product serves a prompt's rows."""
        counts = np.bincount(self.prompt_of_row, minlength=len(self.prompt_lengths))
        taken = np.arange(counts.max()) < counts[:, None]
        grid = np.zeros(taken.shape, dtype=np.int64)
        grid[taken] = by_prompt = np.argsort(self.prompt_of_row, kind="stable")
        self.grid = self._tensor(grid)
        self.seats = tuple(self._tensor(np.argwhere(taken)[np.argsort(by_prompt)].T))

    def _attend(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        count, heads = key.shape[2], key.shape[1]
        keys, values = self.rows[layer][:, :count, :, : self.length]
        keys[:, :, -1], values[:, :, -1] = key[0].transpose(0, 1), value[0].transpose(0, 1)
        prompt_keys, prompt_values = self.prompts[layer]
        queries = (query[0] * scale).transpose(0, 1).unflatten(1, (heads, -1))

        def seated(by_row: Tensor) -> Tensor:
            return by_row[self.grid].transpose(1, 2).flatten(2, 3)

        def unseated(by_prompt: Tensor) -> Tensor:
            return by_prompt.unflatten(2, (self.grid.shape[1], -1)).transpose(1, 2)[self.seats]

        on_prompt = unseated(seated(queries) @ prompt_keys.mT + self.prompt_mask)
        on_own = queries @ keys.mT
        if window and window < on_prompt.shape[-1] + self.length:
            places = torch.arange(on_prompt.shape[-1], device=self.device)
            behind = self.positions[:, None] - places >= window
            on_prompt.masked_fill_(behind[:, None, None], -torch.inf)
            on_own[..., : max(0, self.length - window)] = -torch.inf
        weights = torch.cat([on_prompt, on_own], dim=-1).softmax(-1)
        to_prompt, to_own = weights.split([on_prompt.shape[-1], self.length], dim=-1)
        output = unseated(seated(to_prompt) @ prompt_values) + to_own @ values
        return output.flatten(1, 2)[None]
