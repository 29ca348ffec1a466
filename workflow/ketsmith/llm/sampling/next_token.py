"""Top-p, top-k and greedy choice of the next token, without sorting the vocabulary."""

import torch
from torch import Tensor

from ketsmith.llm.settings import Decoding

BLOCK = 128
FIRST_GUESS = 16  # a fine-tuned model's nucleus is seldom larger


def largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`values.topk(count)`. The winners all lie in the `count` blocks of greatest maximum."""
    if 4 * count * BLOCK > values.shape[1]:
        return values.topk(min(count, values.shape[1]))
    if spare := -values.shape[1] % BLOCK:
        values = torch.nn.functional.pad(values, (0, spare), value=-torch.inf)
    blocks = values.unflatten(1, (-1, BLOCK))
    chosen = blocks.amax(2).topk(count, sorted=False).indices
    rows = torch.arange(len(values), device=values.device)[:, None]
    top, inner = blocks[rows, chosen].flatten(1).topk(count)
    return top, chosen.gather(1, inner // BLOCK) * BLOCK + inner % BLOCK


def _pick(
    probabilities: Tensor, rows: Tensor, uniforms: Tensor, top_p: float, count: int
) -> Tensor:
    top, columns = largest(probabilities, count)
    cumulative = top.double().cumsum(1)
    last = (cumulative < top_p).sum(1, keepdim=True)  # the token with which the mass reaches top_p
    mass = cumulative.gather(1, last.clamp(max=top.shape[1] - 1))
    place = (cumulative[rows] <= uniforms[:, None] * mass[rows]).sum(1)
    picked = columns[rows, place.clamp(max=top.shape[1] - 1)]
    if top.shape[1] < probabilities.shape[1] and (wide := last[rows, 0] == count).any():
        again, renumbered = rows[wide].unique(return_inverse=True)
        picked[wide] = _pick(probabilities[again], renumbered, uniforms[wide], top_p, 8 * count)
    return picked


def choose(logits: Tensor, rows: Tensor, uniforms: Tensor, decoding: Decoding) -> Tensor:
    """For each sample, the column of `logits[row]` in which its uniform number falls.

    `logits` is used up.
    """
    if decoding.temperature != 1:
        logits /= decoding.temperature
    if decoding.top_k is None:
        return _pick(
            torch.softmax(logits, 1, out=logits), rows, uniforms, decoding.top_p, FIRST_GUESS
        )
    top, columns = largest(logits, decoding.top_k)
    return columns[rows, _pick(top.softmax(1), rows, uniforms, decoding.top_p, top.shape[1])]
