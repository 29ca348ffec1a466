"""The training loop: LoRA fine-tuning that can stop at any step and resume to the same result.

transformers' Trainer is the reference that the tests hold it to. It is not used here because its
checkpoints are several files, pickles among them, and its best one can be lost on a resume.
"""

import hashlib
import math
import os
import platform
import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import torch.distributed as distributed

from ketsmith.errors import KetsmithError
from ketsmith.generators.checkpoint import Checkpoint
from ketsmith.generators.llm.adapter import attach_lora, base_network, save_adapter
from ketsmith.generators.llm.example import Example
from ketsmith.generators.llm.hardware import choose_hardware
from ketsmith.generators.llm.learner import Learner, summed_over_processes
from ketsmith.generators.llm.schedule import Schedule
from ketsmith.generators.store import CHECKPOINT_FILE
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.job import Job
from ketsmith.progress import Progress, log


def weights_digest(weights: dict[str, Any]) -> str:
    content = b"".join(weights[name].detach().cpu().numpy().tobytes() for name in sorted(weights))
    return hashlib.sha256(content).hexdigest()[:20]


def finetune(
    job: Job, encoding: dict[str, Any], train: list[Example], selection: list[Example], folder: Path
) -> dict[str, Any]:
    """Train to the end, leave the best adapter in `folder`, and return the run's record."""
    settings, leader = job.settings, os.environ.get("RANK", "0") == "0"
    hardware = choose_hardware(job.machine, settings["precision"])
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if hardware.device.type == "cuda" else "gloo")
    torch.manual_seed(settings["seed"])
    network = base_network(encoding, hardware)
    adapted = attach_lora(network, settings["rank"], settings["alpha"])
    learner = Learner(network, hardware, longest=len(encoding["length_counts"]) - 1)
    schedule = Schedule(
        len(train),
        settings["batch_size"],
        settings["epochs"],
        settings["warmup_steps"],
        settings["learning_rate"],
        settings["decay"],
        settings["seed"],
    )

    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, learner.weights, learner.optimizer)
    history, best = checkpoint.history, checkpoint.best
    log.info(f"training on {hardware.name} from step {history.step} of {schedule.steps}")
    stop = StopRequest(job.machine.get("deadline"))
    progress = Progress(schedule.steps, "steps", history.step)
    saved_at = time.monotonic()
    while history.step < schedule.steps:
        started = time.monotonic()
        batch = [train[index] for index in schedule.batch(history.step)]
        loss = learner.step(batch, schedule.rate(history.step))
        if not math.isfinite(loss):
            raise KetsmithError(f"the loss is {loss} at step {history.step}; lower learning_rate.")
        history.train_loss.append(round(loss, 6))
        evaluating = history.step % settings["eval_steps"] == 0 or history.step == schedule.steps
        if evaluating:
            with torch.no_grad():
                validation_loss = learner.mean_loss(selection)
            if all(validation_loss < earlier for _, earlier in history.validation_loss):
                best |= {name: weight.detach().clone() for name, weight in learner.weights.items()}
                history.best_step = history.step
            history.validation_loss.append((history.step, validation_loss))
            log.info(f"step {history.step}: validation loss {validation_loss:.4f}")
        history.seconds += time.monotonic() - started
        progress.advance(note=f"Loss {loss:.4f}")

        # All processes must stop at the same step, or the others would wait for ever.
        stopping = summed_over_processes(torch.tensor(int(bool(stop)), device=network.device))
        overdue = time.monotonic() - saved_at > 60 * job.machine["checkpoint_minutes"]
        if leader and (evaluating or overdue or stopping):
            checkpoint.save(job.output("manifest").with_name("loss.csv"))
            saved_at = time.monotonic()
        if stopping and history.step < schedule.steps:
            if distributed.is_initialized():
                distributed.barrier()  # torchrun kills the leader as soon as another one exits
            raise stop.error()

    final_digest = weights_digest(learner.weights)
    network.load_state_dict(best, strict=False)
    if leader:
        save_adapter(folder, network, adapted)
    return {
        **asdict(history),
        "records": len(train),
        "trainable_parameters": sum(weight.numel() for weight in best.values()),
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "best_weights_digest": weights_digest(best),
        "final_weights_digest": final_digest,
        "device": hardware.name,
        "processes": int(os.environ.get("WORLD_SIZE", 1)),
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("torch", "transformers", "peft")},
        },
    }
