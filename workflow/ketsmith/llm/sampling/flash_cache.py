"""A card's kernel for sampling: flash attention, with each step replayed as a CUDA graph.

Launching a step's kernels one by one takes the host longer than they take the card. A graph fixes
every shape and address, so rows are padded to a few sizes, all lengths are read on the card, and
one store of keys and values serves batch after batch. A row attends to its prompt and to its own
tokens apart, and the two results are weighted by their softmaxes' denominators.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ketsmith.llm.network.flash import FlashPacked, Spans, flash
from ketsmith.llm.network.network import Network
from ketsmith.llm.network.trial import BareAttention, passes
from ketsmith.llm.sampling.cache import BranchingCache, PlainCache, cache_bytes_per_token

ROW_STEP, PROMPT_STEP, LENGTH_STEP = 64, 16, 1024  # what a graph's sizes are multiples of
HEADROOM = 1.25  # a larger store needs new graphs
BYTES_PER_COPY = 2**28


class Shape(NamedTuple):
    rows: int
    prompts: int
    longest: int


class Graph(NamedTuple):
    recording: torch.cuda.CUDAGraph
    inputs: Tensor
    hidden: Tensor


def _rounded_up(count: int, step: int) -> int:
    return math.ceil(count / step) * step


def _padded(values: np.ndarray, size: int, fill: int) -> np.ndarray:
    return np.append(values, np.full(size - len(values), fill))


def _latest(spans: Spans, most: Tensor | int) -> Spans:
    assert spans.key_counts is not None
    skipped = (spans.key_counts - most).clamp(min=0).minimum(spans.key_counts)
    starts = spans.key_starts + torch.nn.functional.pad(skipped, (0, 1))
    return spans._replace(key_starts=starts, key_counts=spans.key_counts - skipped)


@contextmanager
def _in_any_order() -> Iterator[None]:
    """For writes to distinct places, which torch would sort to make them repeatable."""
    mode = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("default")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)


def _record(step: Callable[[Tensor], Tensor], inputs: Tensor, pool: object) -> Graph:
    # A step that waits for the host, as dynamic rotary embeddings do, must fail here: a recording
    # that breaks off can leave CUDA unusable.
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(inputs)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    recording = torch.cuda.CUDAGraph()
    # The outer block returns to this stream even if the recording fails.
    with torch.cuda.stream(torch.cuda.current_stream()), torch.cuda.graph(recording, pool=pool):  # type: ignore[arg-type]
        return Graph(recording, inputs, step(inputs))


class FlashCache(BranchingCache):
    """The store holds a place that padding writes to, then the prompts, and then the rows."""

    most_rows = 4096  # a card is full well before that

    def __init__(
        self, network: Network | BareAttention, most_tokens: float = math.inf, graphed: bool = False
    ) -> None:
        super().__init__(network, most_tokens)
        layers = network.attentions()
        self.group = layers[0].heads // layers[0].key_heads
        self.store = network.old_rows.new_zeros(len(layers), 2, 0, *layers[0][1:3])
        self.graphed = graphed
        self.graphs: dict[Shape, Graph] = {}

    def _clear(self) -> None:
        self.longest_prompt = int(self.prompt_lengths.max())
        self.first_row = 1 + len(self.prompt_lengths) * self.longest_prompt
        needed = self.first_row + self.max_rows * self.max_length
        layers, _, places, *head = self.store.shape
        if needed > places:
            self.graphs.clear()
            self.store = self.store.new_zeros(0)  # the card has no room for both
            places = max(needed, int(min(HEADROOM * needed, self.most_tokens)))
            self.store = self.store.new_zeros(layers, 2, places, *head)

    def _keep_prompts(self, layer: int, states: Tensor) -> None:
        self.store[layer, :, 1 : self.first_row] = states.transpose(2, 3).flatten(1, 2)

    def _copy_rows(self, source: Tensor, gap: Tensor) -> None:
        places = self.store.flatten(0, 1).narrow(1, self.first_row, self.max_rows * self.max_length)
        rows = places.unflatten(1, (self.max_rows, -1))[:, :, : self.length]
        with _in_any_order():
            for part in rows.split(max(1, BYTES_PER_COPY // (len(gap) * rows[0, 0].nbytes))):
                part[:, gap] = part[:, source]

    def _step(self, ids: np.ndarray, positions: np.ndarray) -> Tensor:
        prompts, longest = len(self.prompt_lengths), self.longest_prompt + self.max_length
        shape = Shape(
            _rounded_up(len(ids), ROW_STEP),
            _rounded_up(prompts, PROMPT_STEP),
            _rounded_up(longest, LENGTH_STEP),
        )
        # A prompt's rows go together, so that its keys are read once. Padding joins the last.
        order = np.argsort(self.prompt_of_row, kind="stable")
        asking = _padded(self.prompt_of_row[order], shape.rows, prompts - 1)
        row_starts = self.first_row + order * self.max_length
        inputs = torch.as_tensor(
            np.concatenate(
                [
                    _padded(ids[order], shape.rows, 0),
                    _padded(positions[order], shape.rows, 0),
                    _padded(np.argsort(order), shape.rows, 0),
                    _padded(row_starts, shape.rows + 1, 0),
                    _padded(np.full(len(ids), self.length), shape.rows, 1),
                    np.searchsorted(asking, np.arange(shape.prompts + 1)),
                    _padded(1 + np.arange(prompts) * self.longest_prompt, shape.prompts + 1, 0),
                    _padded(self.prompt_lengths, shape.prompts, 1),
                ]
            )
        )
        step = partial(self._padded_step, shape)
        if not self.graphed:
            return step(inputs.to(self.device))[: len(ids)]
        if shape not in self.graphs:
            pool = next((graph.recording.pool() for graph in self.graphs.values()), None)
            self.graphs[shape] = _record(step, inputs.to(self.device), pool)
        graph = self.graphs[shape]
        graph.inputs.copy_(inputs)
        graph.recording.replay()
        return graph.hidden[: len(ids)]

    def _padded_step(self, shape: Shape, inputs: Tensor) -> Tensor:
        """All that differs from one step of this shape to the next must come from `inputs`."""
        rows, prompts, longest = shape
        ids, positions, back_in_order = inputs[: 3 * rows].split(rows)
        sizes = [rows + 1, rows, prompts + 1, prompts + 1, prompts]
        starts, lengths, first_rows, *of_prompts = inputs[3 * rows :].int().split(sizes)
        each_row = torch.arange(rows + 1, dtype=torch.int32, device=self.device)
        own = Spans(each_row * self.group, starts, lengths, self.group, longest)
        shared = Spans(first_rows * self.group, *of_prompts, rows * self.group, longest)  # type: ignore[call-arg]
        places = (starts[:-1] + lengths - 1).long()

        def attend(
            layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
        ) -> Tensor:
            keys, values = self.store[layer]
            with _in_any_order():
                keys.index_copy_(0, places, key[0].transpose(0, 1).to(keys))
                values.index_copy_(0, places, value[0].transpose(0, 1))
            # The query heads that share a key head become rows, so each key is read once.
            query = query[0].unflatten(0, (-1, self.group)).permute(2, 1, 0, 3).flatten(0, 1)
            attend_to = partial(flash, query.to(keys).contiguous(), keys, values, scale=scale)
            if window and window < longest:
                first, first_mass = attend_to(_latest(shared, window - lengths[0]))
                second, second_mass = attend_to(_latest(own, window))
                first_mass = first_mass.nan_to_num(posinf=-torch.inf)  # flash's mark for no keys
            else:
                (first, first_mass), (second, second_mass) = attend_to(shared), attend_to(own)
            output = first.lerp(second, (second_mass - first_mass).sigmoid().to(first))
            return output.unflatten(0, (rows, -1)).transpose(1, 2).flatten(1, 2)[None]

        return self.network.hidden(ids, positions, attend).index_select(0, back_in_order)


@torch.inference_mode()
def _rehearsal(cache: BranchingCache) -> list[Tensor]:
    """The hidden states of rows that fork, outgrow one graph and finish, in two batches."""
    rng, found = np.random.default_rng(0), []
    for prompt_lengths in ([150, 2, 70], [9, 30]):
        cache.start([rng.integers(100, 200, size=n) for n in prompt_lengths], ROW_STEP + 6, 7)
        for count in (5, 20, ROW_STEP + 6, ROW_STEP + 1, 30, 3, 1):
            parents = np.sort(rng.integers(len(cache.hidden), size=count))
            cache.extend(parents, rng.integers(100, 200, size=count))
            found.append(cache.hidden.clone())
    return found


def fastest_cache(network: Network, memory: int) -> BranchingCache:
    """Of those that pass their trial on this device, for `memory` bytes of keys and values."""
    most_tokens = memory / cache_bytes_per_token(network)
    if network.packing is FlashPacked:
        bare = BareAttention(network)
        if passes(
            network,
            "flash decoding",
            lambda: _rehearsal(FlashCache(bare)),
            lambda: _rehearsal(PlainCache(bare)),
        ):
            # A mixture picks its kernels by the number of rows, and some wait for the host.
            mixture = getattr(network.shape, "num_experts_per_tok", None)
            graphed = not mixture and passes(
                network,
                "CUDA graphs",
                lambda: _rehearsal(FlashCache(network, graphed=True)),
                lambda: _rehearsal(FlashCache(network)),
            )
            return FlashCache(network, most_tokens, graphed)
    return PlainCache(network, most_tokens)
