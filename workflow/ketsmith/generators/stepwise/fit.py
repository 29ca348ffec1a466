"""Training of the policy: first it imitates random circuits, then it practises on fresh targets."""

import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ketsmith.generators.checkpoint import Checkpoint
from ketsmith.generators.stepwise.lessons import Lessons
from ketsmith.generators.stepwise.policy import Policy
from ketsmith.generators.store import CHECKPOINT_FILE
from ketsmith.generators.tensor_files import write_tensors
from ketsmith.jobs.interruption import StopRequest
from ketsmith.jobs.job import Job
from ketsmith.progress import Progress
from ketsmith.seeds import stream

WEIGHTS_FILE = "policy.safetensors"
IMITATION_RATE, PRACTICE_RATE = 3e-3, 5e-4
IMITATION_DURING_PRACTICE = 0.5


def rate(step: int, imitation: int, practice: int) -> float:
    if step < imitation:
        return IMITATION_RATE * min(20 * (step + 1) / imitation, 1 - step / imitation)
    return PRACTICE_RATE * min(1, 2 * (1 - (step - imitation) / practice))


def fit(job: Job, reported: np.ndarray, folder: Path) -> dict[str, Any]:
    settings = job.settings
    imitation, practice = settings["imitation_steps"], settings["practice_steps"]
    torch.manual_seed(settings["seed"])
    policy = Policy.of(settings)
    lessons, weights = Lessons(policy, reported), dict(policy.named_parameters())
    optimizer = torch.optim.AdamW(weights.values(), fused=True)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, weights, optimizer)
    history, stop = checkpoint.history, StopRequest(job.machine.get("deadline"))
    progress = Progress(imitation + practice, "steps", history.step)
    saved_at = time.monotonic()
    while history.step < imitation + practice:
        started, rng = time.monotonic(), stream(settings["seed"], "stepwise", history.step)
        loss = objective = lessons.imitation_loss(rng)
        if history.step >= imitation:
            objective = lessons.practice_loss(rng) + IMITATION_DURING_PRACTICE * loss
        objective.backward()
        optimizer.param_groups[0]["lr"] = rate(history.step, imitation, practice)
        optimizer.step()
        optimizer.zero_grad()
        history.train_loss.append(round(loss.item(), 4))
        history.seconds += time.monotonic() - started
        progress.advance()
        stopping = bool(stop)
        if stopping or time.monotonic() - saved_at > 60 * job.machine["checkpoint_minutes"]:
            checkpoint.save(job.output("manifest").with_name("loss.csv"))
            saved_at = time.monotonic()
        if stopping:
            raise stop.error()
    write_tensors(folder / WEIGHTS_FILE, policy.state_dict())
    return asdict(history) | {
        "best_step": history.step,
        "parameters": sum(weight.numel() for weight in weights.values()),
        "device": f"CPU, {torch.get_num_threads()} thread(s)",
        "versions": {name: version(name) for name in ("torch", "numpy")},
    }
