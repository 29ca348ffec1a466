"""The whole state of a training run in one file, so that no part of it can be lost alone."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from ketsmith.files import FORMAT_VERSION, require_known_format
from ketsmith.generators.llm.adapter import write_tensors
from ketsmith.generators.llm.learner import Learner


@dataclass
class History:
    train_loss: list[float] = field(default_factory=list)  # one for each step
    validation_loss: list[tuple[int, float]] = field(default_factory=list)
    best_step: int = 0
    seconds: float = 0.0
    resumes: int = 0

    @property
    def step(self) -> int:
        return len(self.train_loss)


def save_checkpoint(
    path: Path, learner: Learner, best: dict[str, Tensor], history: History
) -> None:
    tensors = {f"best/{name}": weight for name, weight in best.items()}
    for name, weight in learner.weights.items():
        state = {"weight": weight, **learner.optimizer.state[weight]}
        tensors |= {f"{part}/{name}": value for part, value in state.items()}
    write_tensors(
        path, tensors, format_version=str(FORMAT_VERSION), history=json.dumps(asdict(history))
    )


@torch.no_grad()
def load_checkpoint(path: Path, learner: Learner) -> tuple[dict[str, Tensor], History]:
    """Restore the learner, and return the best weights so far with the history."""
    best = {}
    with safe_open(path, "pt", device=str(learner.network.device)) as file:
        require_known_format(path, int(file.metadata()["format_version"]))
        for key in file.keys():  # noqa: SIM118 (not a mapping)
            part, name = key.split("/", 1)
            weight, value = learner.weights[name], file.get_tensor(key).clone()
            if part == "best":
                best[name] = value
            elif part == "weight":
                weight.copy_(value)
            else:
                learner.optimizer.state[weight][part] = value
        history = History(**json.loads(file.metadata()["history"]))
    history.resumes += 1
    return best, history
