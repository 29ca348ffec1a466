"""Benchmarks of training and sampling, on the models of the `bench` study."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import ContinuousBatchingConfig

from ketsmith.bench.measure import Row, row, timed
from ketsmith.bench.plain import (
    SAMPLES,
    TOP_P,
    padded,
    sample_plainly,
    sampling_config,
    train_plainly,
)
from ketsmith.commands.dry_run import dry_run
from ketsmith.data.prompts import question
from ketsmith.data.target_file import read_targets
from ketsmith.errors import KetsmithError
from ketsmith.files import read_json
from ketsmith.generators.llm.adapter import attach_lora, base_network, load_trained
from ketsmith.generators.llm.base_folder import base_folder
from ketsmith.generators.llm.hardware import Hardware
from ketsmith.generators.llm.learner import Learner
from ketsmith.generators.llm.network import load_pretrained
from ketsmith.generators.llm.sampler import Sampler
from ketsmith.generators.llm.token_file import read_examples
from ketsmith.jobs.job import Job

CPU = Hardware(torch.device("cpu"), torch.float32)
BATCH, MICRO_BATCH, STEPS, RATE = 64, 8, 2, 2e-4
TARGETS = 2
TARGET_FILE = Path("results/bench/targets/random-2q-validation.parquet")


def training_job(base: str) -> Job:
    plan, unfinished = dry_run(["models", str(TARGET_FILE), "--config", "study=bench"])
    if unfinished:
        raise KetsmithError("the bench study's models are not trained; run `make bench`.")
    return next(job for job in plan.of_stage("train") if job.machine["base"] == base)


def train() -> Iterator[Row]:
    job = training_job("pythia-14m")
    encoding = read_json(job.input("encoding"))
    batch = read_examples(job.input("tokens"), "train", "all")[:BATCH]
    config = LoraConfig(r=16, lora_alpha=64, target_modules="all-linear", task_type="CAUSAL_LM")
    plain = get_peft_model(load_pretrained(base_folder(encoding["base"]), CPU), config)
    network = base_network(encoding, CPU)
    attach_lora(network, 16, 64)
    learner = Learner(network, CPU, max(len(example.ids) for example in batch))
    pairs = list(
        zip(
            (w for w in plain.parameters() if w.requires_grad),
            learner.weights.values(),
            strict=True,
        )
    )
    for theirs, ours in pairs:
        ours.data.copy_(theirs.data)
    plain(**padded(batch[:MICRO_BATCH])).loss.backward()
    learner.mean_loss(batch[:MICRO_BATCH])
    wanted, found = (
        torch.cat([w.grad.flatten() for w in side]) for side in zip(*pairs, strict=True)
    )
    gradient_difference = float((found - wanted).norm() / wanted.norm())
    plain.zero_grad()
    network.zero_grad()

    baseline, expected = timed(lambda: train_plainly(plain, batch, STEPS, MICRO_BATCH, RATE, CPU))
    seconds, losses = timed(lambda: [learner.step(batch, RATE) for _ in range(STEPS)])
    np.testing.assert_allclose(losses, expected, rtol=1e-3)
    yield row(
        "train",
        "Trainer and peft, padded",
        baseline,
        seconds,
        work=f"pythia-14m, {STEPS} steps of {BATCH} samples",
        loss_difference=float(np.abs(np.subtract(losses, expected)).max()),
        gradient_difference=gradient_difference,
    )


def sample(case: str, base: str, continuous: bool = False) -> Iterator[Row]:
    path = training_job(base).output("manifest")
    manifest = read_json(path)
    encoding = manifest["encoding"]
    sampler = Sampler(load_trained(path, manifest, CPU), encoding, CPU)
    targets = read_targets(TARGET_FILE)[: 1 if continuous else TARGETS]
    settings = {"seed": 0, "beams": 1, "temperature": 1.0, "top_k": None, "top_p": TOP_P}
    seconds, samples = timed(lambda: sampler.sample(targets, 0, SAMPLES, settings))
    tokens = sum(len(ids) - 1 for ids in sampler.codec.answers([s.text for s in samples]))
    measured = {
        "work": f"{base}, fine-tuned, {len(targets)} target(s) of {SAMPLES} samples",
        "tokens": tokens,
    }

    torch.manual_seed(0)
    model, limit, stop_ids = sampler.network.model, encoding["answer_limit"], sampler.codec.stop_ids
    prompts = sampler.codec.prompts([question(target.shown, "qasm", "full") for target in targets])
    if continuous:
        model.set_attn_implementation("sdpa")
        batching = ContinuousBatchingConfig(page_size=64, num_blocks=1024, max_batch_tokens=256)
        generate = partial(
            model.generate_batch, prompts, sampling_config(limit, stop_ids), batching
        )
        baseline, replies = timed(generate)
        name, drawn = (
            "transformers' continuous batching",
            sum(len(r.generated_tokens) for r in replies.values()),
        )
    else:
        baseline, drawn = timed(lambda: sample_plainly(model, prompts, limit, stop_ids))
        name = "generate, target by target"
    yield row(case, name, baseline, seconds, **measured, baseline_tokens=drawn)
