"""The sentences under an item that say what produced it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ketsmith.evaluation.labels import Labels
from ketsmith.files import write_json
from ketsmith.report.item import Item

NOT_RUN = "Not run in this study, or not finished yet."


def _listed(values: set[Any]) -> str:
    return ", ".join(map(str, sorted(values)))


def provenance(arguments: Mapping[str, Any]) -> list[str]:
    """The model, data, targets and samples behind an item's `results` or `models`."""
    results = arguments.get("results", [])
    groups: dict[str, list[Labels]] = defaultdict(list)
    for labels in [*results, *(labels for labels, _ in arguments.get("models", []))]:
        groups[labels.model or labels.method].append(labels)
    sentences = []
    for name, group in groups.items():
        datasets = {labels.dataset for labels in group} - {None}
        parts = [f"trained on {_listed(datasets)}"] if datasets else []
        if seeds := {labels.seed for labels in group if labels.recipe != "untrained"} - {None}:
            parts.append("one training seed" if len(seeds) == 1 else f"{len(seeds)} training seeds")
        for amount in ("targets", "samples", "repeats") if results else ():
            parts.append(f"{amount}: {_listed({getattr(labels, amount) for labels in group})}")
        sentences.append(f"{name} ({'; '.join(parts)})")
    return [f"Measured with {', '.join(sentences)}."] if sentences else []


def write_notes(path: Path, item: Item, notes: list[str], **content: Any) -> None:
    write_json(path, {**asdict(item), "notes": notes, **content})
