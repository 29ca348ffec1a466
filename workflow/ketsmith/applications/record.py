"""What an experiment writes: headline figures for each seed, and whatever its plots need."""

from pathlib import Path
from typing import Any

from ketsmith.files import write_json


class Record:
    def __init__(self, application: str) -> None:
        self.application = application
        self.rows: list[dict[str, Any]] = []
        self.plots: list[dict[str, Any]] = []

    def add(self, setting: str, seed: int, **metrics: float) -> None:
        labels = {"application": self.application, "setting": setting, "seed": seed}
        self.rows += [labels | {"metric": name, "value": float(v)} for name, v in metrics.items()]

    def write(self, path: Path, **settings: Any) -> None:
        write_json(path, {"settings": settings, "rows": self.rows, "plots": self.plots})
