"""The real training and sampling code on Llama-3-8B's shape, with random weights.

    PYTHONPATH=workflow python -m ketsmith.bench.gpu

It needs only torch, transformers and peft, and no network. The weights are written beside the
output for a while, 16 GB of them, so that they load as a job's do. `--tiny` runs it on a CPU.
"""

import argparse
import csv
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ketsmith.bench.measure import Row, row, timed
from ketsmith.bench.plain import SAMPLES, TOP_P, sample_plainly, train_plainly
from ketsmith.bench.random_llama import LLAMA_3_8B, TINY, random_ids, write_random_llama
from ketsmith.errors import KetsmithError
from ketsmith.generators.llm.encoding.example import Example
from ketsmith.generators.llm.network.adapter import attach_lora
from ketsmith.generators.llm.network.hardware import GIB, Hardware, choose_hardware
from ketsmith.generators.llm.network.network import ATTENTION, Network
from ketsmith.generators.llm.network.packing import Packed
from ketsmith.generators.llm.network.pretrained import load_pretrained, open_up
from ketsmith.generators.llm.sampling.generate import complete_in_batches
from ketsmith.generators.llm.settings import Decoding
from ketsmith.generators.llm.training.learner import Learner
from ketsmith.jobs.machine import Machine

# By qubits: the thesis's global batch and mean sample length, and our prompt's length.
WORK = {2: (64, 261, 80), 3: (32, 356, 120), 4: (16, 513, 200)}
SHARED_OPENING, SHORTEST_ANSWER = 30, 50
TARGETS, STEPS, RATE, PLAIN_MICRO_BATCH_TOKENS = 10, 3, 2e-4, 4096
# Dense bf16 TFLOP/s, by the first name that the card's name holds.
PEAK_TFLOPS = {"H100 PCIe": 756, "H100 NVL": 835, "H100": 989, "H200": 989, "A100": 312}


def synchronised_clock() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def on_device(work: Callable[[], Any], hardware: Hardware) -> tuple[float, float]:
    """The seconds and the peak GB of `work`."""
    if hardware.device.type != "cuda":
        return timed(work)[0], float("nan")
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    seconds, _ = timed(work, synchronised_clock)
    return seconds, torch.cuda.max_memory_reserved() / GIB


def sampling(network: Network, hardware: Hardware, qubits: int, shrink: int) -> Row:
    """Random weights never stop, so every sample is as long as the longest real answer."""
    model = network.model
    _, mean, prompt = WORK[qubits]
    limit = (2 * (mean - prompt) - SHORTEST_ANSWER) // shrink
    lengths = np.full(TARGETS, prompt // shrink)
    prompts = [
        ids.tolist()
        for ids in random_ids(lengths, model.config.vocab_size, SHARED_OPENING // shrink)
    ]
    uniforms = np.random.default_rng(0).random((TARGETS, SAMPLES, limit))
    model.set_attn_implementation(ATTENTION)
    ours = partial(complete_in_batches, network, hardware.working_memory(network), prompts)
    ours(uniforms[:, :, :3], Decoding(top_p=TOP_P), [])
    seconds, peak = on_device(lambda: ours(uniforms, Decoding(top_p=TOP_P), []), hardware)
    sample_plainly(model, prompts[:1], 3, [])
    baseline, _ = on_device(lambda: sample_plainly(model, prompts[:1], limit, []), hardware)
    work = f"one target, {SAMPLES} samples of {limit} tokens"
    return row(
        f"gpu-sample-{qubits}q", "generate", baseline, seconds / TARGETS, work=work, peak_gb=peak
    )


def training(network: Network, adapted: Any, hardware: Hardware, qubits: int, shrink: int) -> Row:
    size, mean, prompt = WORK[qubits]
    shortest = prompt + SHORTEST_ANSWER
    lengths = np.linspace(shortest, 2 * mean - shortest, size).astype(int) // shrink
    draw = partial(random_ids, vocabulary=len(network.old_rows), shared=SHARED_OPENING // shrink)
    batch = [Example(ids, 1) for ids in draw(lengths)]
    network.model.set_attn_implementation(ATTENTION)
    learner = Learner(network, hardware, lengths.max())
    worst = [Example(ids, 1) for ids in draw(np.full(size, lengths.max()))]
    _, peak = on_device(lambda: learner.step(worst, RATE), hardware)
    learner.step(batch, RATE)
    seconds, _ = on_device(lambda: [learner.step(batch, RATE) for _ in range(STEPS)], hardware)

    # A frozen weight costs 2 FLOPs forward and 2 backward for each token that is really computed.
    micro_batches = (
        [example.ids[:-1] for example in part] for part in learner.micro_batches(batch)
    )
    tokens = sum(len(Packed(part, hardware.device).ids) for part in micro_batches)
    weights = sum(w.numel() for name, w in network.named_parameters() if "embed_tokens" not in name)
    tflops = 4 * weights * tokens * STEPS / seconds / 1e12
    peak_tflops = next(
        (v for name, v in PEAK_TFLOPS.items() if name in hardware.name), float("nan")
    )
    learner.optimizer.state.clear()

    network.model.set_attn_implementation("sdpa")
    micro_batch = min(size, 2 ** int(np.log2(PLAIN_MICRO_BATCH_TOKENS / lengths.max())))
    plain = partial(
        train_plainly, adapted, batch, micro_batch=micro_batch, rate=RATE, hardware=hardware
    )
    plain(steps=1)
    baseline, _ = on_device(lambda: plain(steps=STEPS), hardware)
    return row(
        f"gpu-train-{qubits}q",
        "Trainer and peft, padded",
        baseline / STEPS,
        seconds / STEPS,
        work=f"one step of {size} samples",
        peak_gb=peak,
        tflops=tflops,
        share_of_peak=tflops / peak_tflops,
    )


def benchmark(tiny: bool, scratch: Path) -> Iterator[Row]:
    hardware = choose_hardware(Machine("cpu" if tiny else "cuda"), "bf16")
    shrink = 20 if tiny else 1
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        write_random_llama(Path(folder), TINY if tiny else LLAMA_3_8B, hardware)
        longest = 2 * max(mean for _, mean, _ in WORK.values()) // shrink
        network = open_up(load_pretrained(Path(folder), hardware), longest)
    labels = {"device": hardware.name, "shape": "tiny" if tiny else "Llama-3-8B"}
    for qubits in WORK:
        yield sampling(network, hardware, qubits, shrink) | labels
    adapted = attach_lora(network, rank=16, alpha=64)
    for qubits in WORK:
        yield training(network, adapted, hardware, qubits, shrink) | labels


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tiny", action="store_true", help="a tiny shape on the CPU, as a test")
    parser.add_argument("--output", type=Path, default=Path("results/bench-gpu.csv"))
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    rows = []
    try:
        for measured in benchmark(arguments.tiny, arguments.output.parent):
            print(measured, flush=True)
            rows.append(measured)
    except KetsmithError as error:
        sys.exit(f"Error: {error}")
    with arguments.output.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
