"""LoRA fine-tuning, which keeps the weights of the lowest validation loss.

transformers' Trainer is the reference that the tests hold it to. It is not used here because its
checkpoints are several files, pickles among them, and its best one can be lost on a resume.
"""

import math
import os
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import torch

from ketsmith.errors import KetsmithError
from ketsmith.files import Json
from ketsmith.jobs.machine import Machine, is_leader
from ketsmith.jobs.store import CHECKPOINT_FILE
from ketsmith.jobs.tensor_files import tensors_digest
from ketsmith.jobs.training_loop import Checkpoint
from ketsmith.llm.encoding.example import Example
from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.network.adapter import Rows, attach_lora, base_network, save_adapter
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.settings import FineTuning
from ketsmith.llm.training.learner import Learner, Objective
from ketsmith.llm.training.processes import summed_over_processes
from ketsmith.llm.training.schedule import Schedule
from ketsmith.progress import log


def finetune(
    training: FineTuning,
    encoding: Encoding,
    train: list[Example],
    selection: list[Example],
    folder: Path,
    loss_curve: Path,
    machine: Machine,
    hardware: Hardware,
    rows: Rows | None,
    objective: Objective | None,
) -> Json:
    """Train to the end, leave the best adapter in `folder`, and return the run's record."""
    torch.manual_seed(training.seed)
    network = base_network(encoding, hardware, rows)
    adapted = attach_lora(network, training.rank, training.alpha)
    learner = Learner(network, hardware, encoding.longest, objective)
    schedule = Schedule(
        len(train),
        training.batch_size,
        training.epochs,
        training.warmup_steps,
        training.learning_rate,
        training.decay,
        training.seed,
    )

    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, learner.weights, learner.optimizer)
    history, best = checkpoint.history, checkpoint.best
    log.info(f"training on {hardware.name} from step {history.step} of {schedule.steps}")

    def by_any(flag: bool) -> bool:
        return bool(summed_over_processes(torch.tensor(int(flag), device=network.device)))

    for step in checkpoint.steps(schedule.steps, machine, loss_curve, by_any):
        batch = [train[index] for index in schedule.batch(step)]
        loss = learner.step(batch, schedule.rate(step), step / schedule.steps)
        if not math.isfinite(loss):
            raise KetsmithError(f"the loss is {loss} at step {step}; lower learning_rate.")
        history.train_loss.append(round(loss, 6))
        if history.step % training.eval_steps == 0 or history.step == schedule.steps:
            with torch.no_grad():
                validation_loss = learner.mean_loss(selection)
            if all(validation_loss < earlier for _, earlier in history.validation_loss):
                best |= {name: weight.detach().clone() for name, weight in learner.weights.items()}
                history.best_step = history.step
            history.validation_loss.append((history.step, validation_loss))
            log.info(f"step {history.step}: validation loss {validation_loss:.4f}")

    final_digest = tensors_digest(learner.weights)
    network.load_state_dict(best, strict=False)
    if is_leader():
        save_adapter(folder, network, adapted)
    return {
        **asdict(history),
        "records": len(train),
        "trainable_parameters": sum(weight.numel() for weight in best.values()),
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "best_weights_digest": tensors_digest(best),
        "final_weights_digest": final_digest,
        "device": hardware.name,
        "kernels": sorted(network.kernels),
        "processes": int(os.environ.get("WORLD_SIZE", 1)),
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("torch", "transformers", "peft")},
        },
    }
