"""Stand-ins for torch's flash attention and CUDA graphs, which keep the real ones' conditions."""

from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor
from torch.overrides import wrap_torch_function
from torch.utils._pytree import tree_leaves

# Each hands the host a value, or a shape, that the card must compute first.
WAITING = {"item", "tolist", "__bool__", "__int__", "__index__", "nonzero", "unique", "bincount"}


def _require(condition, message):
    if not condition:
        raise RuntimeError(message)


@wrap_torch_function(lambda query, *others, **options: [query])
def flash_attention_forward(
    *arguments,
    dropout_p,
    is_causal,
    return_debug_mask,
    scale,
    window_size_left,
    window_size_right,
    seqused_k,
):
    """As `mha_varlen_fwd` of FlashAttention 2: masks align at the end, and the log-sum-exp is
    [head, query], and infinite where there is no key."""
    query, key, value, query_starts, key_starts, most_queries, most_keys = arguments
    counts = key_starts.diff() if seqused_k is None else seqused_k
    dtypes = {query.dtype, key.dtype, value.dtype}
    _require(dtypes == {torch.bfloat16}, "FlashAttention only support fp16 and bf16 data type")
    _require(query.shape[2] % 8 == 0, "head_size must be a multiple of 8")
    assert all(states.stride(2) == 1 for states in (query, key, value))
    assert all(x.dtype == torch.int32 for x in (query_starts, key_starts, counts))
    assert len(query_starts) == len(key_starts) == len(counts) + 1 <= 2**16
    assert query_starts[0] == 0 and query_starts[-1] == len(query)
    assert query_starts.diff().max() <= most_queries and counts.max() <= most_keys
    assert not dropout_p and not return_debug_mask and window_size_right in (None, 0)

    outputs, masses, group = [], [], query.shape[1] // key.shape[1]
    runs = zip(pairwise(query_starts.tolist()), key_starts.tolist(), counts.tolist(), strict=False)
    with torch.autocast("cpu", enabled=False):
        for (first, end), start, count in runs:
            assert 0 <= start <= start + count <= len(key)
            keys, values = (
                x[start : start + count].float().repeat_interleave(group, 1).transpose(0, 1)
                for x in (key, value)
            )
            logits = query[first:end].float().transpose(0, 1) @ keys.mT * scale
            if is_causal:
                behind = torch.arange(count - (end - first), count)[:, None] - torch.arange(count)
                reach = count if window_size_left is None else window_size_left
                logits = logits.masked_fill((behind < 0) | (behind > reach), -torch.inf)
            outputs.append(logits.softmax(2) @ values)
            masses.append(logits.logsumexp(2).detach().nan_to_num(neginf=torch.inf))
    return torch.cat(outputs, 1).transpose(0, 1).contiguous().to(query), torch.cat(masses, 1), None


class Graph:
    """Replays calls on the very tensors and Python numbers with which they were recorded."""

    def __init__(self):
        self.calls = []

    def pool(self):
        return "a pool"

    def replay(self):
        with torch._C.DisableTorchFunction():
            for call, recorded in self.calls:
                for old, new in zip(tree_leaves(recorded), tree_leaves(call()), strict=True):
                    if isinstance(old, Tensor) and old.data_ptr() != new.data_ptr():
                        old.copy_(new)


class Recorder:
    def __init__(self):
        self.graph, self.may_wait, self.graphs = None, True, 0

    def set_sync_debug_mode(self, mode):
        self.may_wait = mode != "error"

    @contextmanager
    def recording(self, graph, pool=None):
        self.graph, self.graphs = graph, self.graphs + 1
        try:
            yield
        finally:
            self.graph = None

    def note(self, call, result, waits):
        if waits:
            assert not self.graph, "a recording broke off, which can leave CUDA unusable"
            _require(self.may_wait, "called a synchronizing CUDA operation")
        if self.graph:
            self.graph.calls.append((call, result))
