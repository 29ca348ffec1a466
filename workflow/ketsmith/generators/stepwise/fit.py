"""Training of the policy: first it imitates random circuits, then it practises on fresh targets."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from ketsmith.files import Json
from ketsmith.generators.stepwise.lessons import Lessons, lesson_stream
from ketsmith.generators.stepwise.policy import WEIGHTS_FILE, Policy
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import CHECKPOINT_FILE
from ketsmith.jobs.tensor_files import write_tensors
from ketsmith.jobs.training_loop import Checkpoint

IMITATION_RATE, PRACTICE_RATE = 3e-3, 5e-4
IMITATION_DURING_PRACTICE = 0.5


def rate(step: int, imitation: int, practice: int) -> float:
    if step < imitation:
        return IMITATION_RATE * min(20 * (step + 1) / imitation, 1 - step / imitation)
    return PRACTICE_RATE * min(1, 2 * (1 - (step - imitation) / practice))


def fit(
    curriculum: Curriculum, kept_out: np.ndarray, folder: Path, loss_curve: Path, machine: Machine
) -> Json:
    imitation, practice = curriculum.imitation_steps, curriculum.practice_steps
    torch.manual_seed(curriculum.seed)
    policy = Policy(curriculum.family, curriculum.width)
    lessons, weights = Lessons(policy, kept_out), dict(policy.named_parameters())
    optimizer = torch.optim.AdamW(weights.values(), fused=True)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, weights, optimizer)
    history = checkpoint.history
    for step in checkpoint.steps(imitation + practice, machine, loss_curve):
        rng = lesson_stream(curriculum.seed, step)
        loss = objective = lessons.imitation_loss(rng)
        if step >= imitation:
            objective = lessons.practice_loss(rng) + IMITATION_DURING_PRACTICE * loss
        objective.backward()
        optimizer.param_groups[0]["lr"] = rate(step, imitation, practice)
        optimizer.step()
        optimizer.zero_grad()
        history.train_loss.append(round(loss.item(), 4))
    write_tensors(folder / WEIGHTS_FILE, policy.state_dict())
    return asdict(history) | {
        "best_step": history.step,
        "parameters": sum(weight.numel() for weight in weights.values()),
        "device": f"CPU, {torch.get_num_threads()} thread(s)",
        "versions": {name: version(name) for name in ("torch", "numpy")},
    }
