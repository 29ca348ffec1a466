"""Many samples for many prompts in one batch.

A prompt is read once. Samples share a row for as long as they are identical, and a finished
sample frees its row. Each sample's tokens follow from its own uniform numbers alone.
"""

from collections.abc import Sequence

import numpy as np
import torch

from ketsmith.llm.network.head import ChunkedHead
from ketsmith.llm.network.network import Network
from ketsmith.llm.sampling.cache import BranchingCache
from ketsmith.llm.sampling.next_token import choose
from ketsmith.llm.settings import Decoding

Completion = tuple[list[int], bool]  # the tokens before the stop token; whether it was cut off


@torch.inference_mode()
def generate(
    network: Network,
    cache: BranchingCache,
    prompts: Sequence[Sequence[int]],
    prompt_of_sample: np.ndarray,
    uniforms: np.ndarray,
    decoding: Decoding,
    stop_ids: Sequence[int],
) -> list[Completion]:
    """One completion for each row of `uniforms`, of at most as many tokens as it has columns."""
    samples, limit = uniforms.shape
    cache.start([np.asarray(ids) for ids in prompts], samples, limit)
    head, device = ChunkedHead(network.head(), samples), network.device
    chunk = head.rows
    tokens = np.zeros((samples, limit), dtype=np.int64)
    lengths = np.full(samples, limit)
    active, rows = np.arange(samples), np.asarray(prompt_of_sample)
    for step in range(limit):
        for start in range(0, len(cache.hidden), chunk):
            inside = (rows >= start) & (rows < start + chunk)
            columns = choose(
                head(cache.hidden[start : start + chunk]),
                torch.as_tensor(rows[inside] - start, device=device),
                torch.as_tensor(uniforms[active[inside], step], device=device),
                decoding,
            )
            tokens[active[inside], step] = network.token_of_column[columns.cpu().numpy()]
        stopped = np.isin(tokens[active, step], stop_ids)
        lengths[active[stopped]] = step
        active, rows = active[~stopped], rows[~stopped]
        if not len(active) or step + 1 == limit:
            break
        branches, branch_of_sample = np.unique(
            rows << 32 | tokens[active, step], return_inverse=True
        )
        rows = cache.extend(branches >> 32, branches & 0xFFFFFFFF)[branch_of_sample]
    return [(row[:n].tolist(), bool(n == limit)) for row, n in zip(tokens, lengths, strict=True)]


def complete_in_batches(
    network: Network,
    cache: BranchingCache,
    prompts: Sequence[Sequence[int]],
    uniforms: np.ndarray,
    decoding: Decoding,
    stop_ids: Sequence[int],
) -> list[Completion]:
    """Completions for `uniforms[prompt, sample]`, in as few batches as the cache allows."""
    _, samples, limit = uniforms.shape
    row_tokens = limit + max(map(len, prompts)) / samples
    rows = max(1, int(min(cache.most_tokens / row_tokens, cache.most_rows)))
    flat = uniforms.reshape(-1, limit)
    completions = []
    for batch in np.array_split(np.arange(len(flat)), -(-len(flat) // rows)):
        asked, prompt_of_sample = np.unique(batch // samples, return_inverse=True)
        batch_prompts = [prompts[index] for index in asked]
        completions += generate(
            network, cache, batch_prompts, prompt_of_sample, flat[batch], decoding, stop_ids
        )
    return completions
