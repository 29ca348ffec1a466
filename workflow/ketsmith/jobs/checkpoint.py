"""The whole state of a training run in one file, so that no part of it can be lost alone."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import Parameter
from torch.optim import Optimizer

from ketsmith.errors import Damaged
from ketsmith.files import FORMAT_VERSION, digest, require_known_format, write_text
from ketsmith.jobs.tensor_files import read_tensors, tensors_digest, write_tensors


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


def _digest(tensors: dict[str, Tensor], history: str) -> str:
    return digest([sorted(tensors), tensors_digest(tensors), history])


class Checkpoint:
    """Restores the weights and the optimiser from `path`, if an earlier attempt left it."""

    def __init__(self, path: Path, weights: dict[str, Parameter], optimizer: Optimizer) -> None:
        self.path, self.weights, self.optimizer = path, weights, optimizer
        self.best: dict[str, Tensor] = {}
        self.history = History()
        if path.exists():
            self._load()

    @torch.no_grad()
    def _load(self) -> None:
        tensors, metadata = read_tensors(self.path)
        require_known_format(self.path, int(metadata["format_version"]))
        # Checkpoints that earlier releases left have no digest.
        if "digest" in metadata and metadata["digest"] != _digest(tensors, metadata["history"]):
            raise Damaged(self.path)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            weight = self.weights[name]
            value = tensor.to(weight.device, copy=True)
            if part == "best":
                self.best[name] = value
            elif part == "weight":
                weight.copy_(value)
            else:
                self.optimizer.state[weight][part] = value
        self.history = History(**json.loads(metadata["history"]))
        self.history.resumes += 1

    def save(self, loss_curve: Path) -> None:
        tensors = {f"best/{name}": weight for name, weight in self.best.items()}
        for name, weight in self.weights.items():
            state = {"weight": weight, **self.optimizer.state[weight]}
            tensors |= {f"{part}/{name}": value for part, value in state.items()}
        history = json.dumps(asdict(self.history))
        tensors = {name: tensor.detach().cpu() for name, tensor in tensors.items()}
        metadata = {"history": history, "digest": _digest(tensors, history)}
        write_tensors(self.path, tensors, format_version=str(FORMAT_VERSION), **metadata)
        validation = dict(self.history.validation_loss)
        rows = (
            f"{step},{loss:.5f},{validation.get(step, '')}\n"
            for step, loss in enumerate(self.history.train_loss, start=1)
        )
        write_text(loss_curve, "step,train_loss,validation_loss\n" + "".join(rows))
