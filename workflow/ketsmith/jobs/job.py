"""All that a stage is told."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """One run of a stage.

    `settings` and `code` decide the result. `machine` holds what only decides where and how fast
    it is computed, so a change there makes nothing stale.
    """

    id: str
    module: str
    settings: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    code: str = ""
    key: str = ""
    machine: dict[str, Any] = field(default_factory=dict)

    @property
    def stage(self) -> str:
        return self.id.partition("/")[0]

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return Path(path)

    def input_list(self, name: str) -> list[Path]:
        return [Path(path) for path in self.inputs.get(name, [])]

    def output(self, name: str) -> Path:
        return Path(self.outputs[name])

    @property
    def all_inputs(self) -> list[str]:
        return sorted({path for paths in self.inputs.values() for path in paths})
