"""What the rules tell the experiments. config/README.md explains each setting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Repeats:
    seeds: int


@dataclass(frozen=True)
class Chain(Repeats):
    """VQE on four sites of a Heisenberg chain."""

    couplings: list[float]
    fields: list[float]
    vqe_steps: int


@dataclass(frozen=True)
class Splits(Repeats):
    """The points that classifiers are trained and tested on."""

    train_size: int
    test_size: int


@dataclass(frozen=True)
class HhlSplits(Splits):
    clock_qubits: list[int]
