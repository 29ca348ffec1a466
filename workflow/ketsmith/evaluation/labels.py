"""What identifies a run in a table, and how much of it is looked at."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Labels:
    """A setting that does not apply to the run's generator is None."""

    run: str
    method: str
    generator: str
    circuits: str
    qubits: int
    language: str
    base: str | None = None
    model: str | None = None
    published_as: str | None = None
    dataset: str | None = None
    size: int | str | None = None
    alpha: int | None = None
    recipe: str | None = None
    control: str | None = None
    rank: int | None = None
    seed: int | None = None
    decoding: str | None = None
    prompt: str | None = None
    tokens: str | None = None
    target_set: str
    targets: int
    samples: int
    repeats: int
    role: str = "contender"  # as in the registry of generators

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
