"""Stage: train one policy, unless it has been trained."""

from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from ketsmith.data.reserve import reserved_targets
from ketsmith.files import Json
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.generators.stepwise.train import states_digest
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import CHECKPOINT_FILE, Store
from ketsmith.jobs.tensor_files import write_tensors
from ketsmith.jobs.training_loop import Checkpoint
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal, Named
from ketsmith.tasks.unitary.stepwise.lessons import Lessons
from ketsmith.tasks.unitary.stepwise.policy import WEIGHTS_FILE, Policy

RATE, WARM_UP = 2e-3, 0.03


def _fit(
    curriculum: Curriculum, kept_out: np.ndarray, folder: Path, loss_curve: Path, machine: Machine
) -> Json:
    torch.manual_seed(curriculum.seed)
    policy = Policy(curriculum.family, curriculum.width)
    lessons, weights = Lessons(policy, kept_out), dict(policy.named_parameters())
    optimizer = torch.optim.AdamW(weights.values(), fused=True)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, weights, optimizer)
    steps = curriculum.imitation_steps + curriculum.practice_steps
    for step in checkpoint.steps(steps, machine, loss_curve):
        loss = lessons.loss(stream(curriculum.seed, step), step >= curriculum.imitation_steps)
        loss.backward()
        optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / steps / WARM_UP, 1 - step / steps)
        optimizer.step()
        optimizer.zero_grad()
        checkpoint.history.train_loss.append(round(loss.item(), 4))
    write_tensors(folder / WEIGHTS_FILE, policy.state_dict())
    return asdict(checkpoint.history) | {
        "best_step": steps,
        "parameters": sum(weight.numel() for weight in weights.values()),
        "device": f"CPU, {torch.get_num_threads()} thread(s)",
        "versions": {name: version(name) for name in ("torch", "numpy")},
    }


def run(
    curriculum: Curriculum,
    goal: Goal,
    named: Named,
    pool: Path,
    kept_out: None,
    manifest: Path,
    machine: Machine,
    store: Store,
) -> None:
    reserve, curve = reserved_targets(pool, goal, named), manifest.with_name("loss.csv")
    identity = {"settings": asdict(curriculum), "targets_kept_out": states_digest(reserve)}
    fit = partial(_fit, curriculum, reserve, loss_curve=curve, machine=machine)
    store.train_once(manifest, identity, fit, generator="stepwise", task=goal.name)
