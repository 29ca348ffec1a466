"""Training and sampling at Llama-3-8B's full width, in bf16 on a CPU, against the estimates of
memory by which batches are sized."""

import resource
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from torch.profiler import ProfilerActivity, profile

from ketsmith.bench.measure import Row, timed
from ketsmith.bench.random_llama import LLAMA_3_8B, random_ids, write_random_llama
from ketsmith.errors import KetsmithError
from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.adapter import attach_lora
from ketsmith.llm.network.hardware import GIB, GPU_RESERVE, Hardware
from ketsmith.llm.network.network import Network
from ketsmith.llm.network.pretrained import load_pretrained, open_up
from ketsmith.llm.sampling.cache import PlainCache, cache_bytes_per_token
from ketsmith.llm.sampling.generate import complete_in_batches
from ketsmith.llm.settings import Decoding
from ketsmith.llm.training.learner import Learner, activation_bytes_per_token
from ketsmith.llm.training.loss import summed_loss

CPU = Hardware(torch.device("cpu"), torch.bfloat16)
SHAPE = LLAMA_3_8B | {"num_hidden_layers": 12}  # 6.8 GiB of weights, and under 10 GiB in all
# Few tokens: without native bf16, a CPU takes 25 seconds for each one's backward pass.
LENGTH, SAMPLES, NEW_TOKENS = 4, 4, 4


@dataclass(frozen=True)
class Allocated:
    peak: int
    kept: int  # while the work's result lives


def allocated(work: Callable[[], Any]) -> Allocated:
    """The bytes that torch allocates for `work`."""
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        result = work()
    del result
    events = (e for e in profiler.profiler.kineto_results.events() if e.name() == "[memory]")
    in_use = np.cumsum([e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())])
    return Allocated(int(in_use.max()), int(in_use[-1]))


def _held_to(case: str, measured: float, estimate: float, **more: Any) -> Row:
    if measured > estimate:
        raise KetsmithError(f"{case} takes {measured:,.0f} bytes, against {estimate:,.0f} planned.")
    sizes = {"bytes": measured, "estimated_bytes": estimate, "share": measured / estimate}
    return {"case": f"full-width-{case}", "baseline": "the estimate", **sizes, **more}


def _sequences(network: Network, count: int, length: int) -> list[np.ndarray]:
    return random_ids(np.full(count, length), len(network.old_rows), shared=0)


def sampling(network: Network) -> Iterator[Row]:
    (prompt,) = _sequences(network, 1, LENGTH)
    estimate = (LENGTH + SAMPLES * NEW_TOKENS) * cache_bytes_per_token(network)
    cache = PlainCache(network)
    with torch.inference_mode():
        cache.start([prompt], SAMPLES, NEW_TOKENS)
    yield _held_to("cache", sum(layer.nbytes for layer in cache.prompts + cache.rows), estimate)
    uniforms = np.random.default_rng(0).random((1, SAMPLES, NEW_TOKENS))
    asked = [prompt.tolist()], uniforms, Decoding(top_p=0.9)
    work = partial(complete_in_batches, network, PlainCache(network), *asked, [])
    seconds, memory = timed(lambda: allocated(work))
    yield _held_to("sample", memory.peak, estimate + GPU_RESERVE, seconds=seconds)


def training(network: Network) -> Iterator[Row]:
    attach_lora(network, rank=16, alpha=64)
    learner = Learner(network, CPU, LENGTH)
    batch = [Example(ids, 1) for ids in _sequences(network, 2, LENGTH + 1)]

    def forward(examples: list[Example]) -> torch.Tensor:
        with CPU.autocast():
            return summed_loss(network, examples)

    # The difference leaves out what any batch keeps, such as the bf16 copies of LoRA's weights.
    one, two = (allocated(partial(forward, batch[:count])).kept for count in (1, 2))
    estimate = activation_bytes_per_token(network)
    yield _held_to("activations", (two - one) / LENGTH, estimate)
    seconds, memory = timed(lambda: allocated(lambda: learner.step(batch, rate=2e-4)))
    yield _held_to("train", memory.peak, 2 * LENGTH * estimate + GPU_RESERVE, seconds=seconds)


def full_width() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as writer:  # its memory is not counted
            writer.submit(write_random_llama, Path(folder), SHAPE, CPU).result()
        seconds, network = timed(lambda: open_up(load_pretrained(Path(folder), CPU), LENGTH))
        memory = psutil.Process().memory_info()
        yield {
            "case": "full-width-load",
            "baseline": "none",
            "seconds": seconds,
            "weights_gb": sum(weight.nbytes for weight in network.parameters()) / GIB,
            "unmapped_gb": (memory.rss - memory.shared) / GIB,
            "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / GIB,
        }
        yield from sampling(network)
        yield from training(network)
