"""The sentences under an item that say what produced it."""

from collections import defaultdict
from typing import Any

from ketsmith.files import write_json
from ketsmith.jobs.job import Job

NOT_RUN = "Not run in this study, or not finished yet."


def _listed(values: set[Any]) -> str:
    return ", ".join(map(str, sorted(values)))


def provenance(job: Job) -> list[str]:
    """The model, data, targets and samples behind the item's measured numbers."""
    cells = [c for c in job.settings.get("cells", []) if job.input_list(f"scores/{c['run']}")]
    models = [m for m in job.settings.get("models", []) if job.input_list(f"model/{m['run']}")]
    groups = defaultdict(list)
    for labels in cells + models:
        groups[labels["model"] or labels["method"]].append(labels)
    sentences = []
    for name, group in groups.items():
        values = {key: {g[key] for g in group} - {None} for key in group[0]}
        parts = [f"trained on {_listed(values['dataset'])}"] if values["dataset"] else []
        if len(values["seed"]) == 1:
            parts.append("one training seed")
        if cells:
            parts += [f"{key}: {_listed(values[key])}" for key in ("targets", "samples", "repeats")]
        sentences.append(f"{name} ({'; '.join(parts)})")
    return [f"Measured with {', '.join(sentences)}."] if sentences else []


def write_notes(job: Job, notes: list[str], **content: Any) -> None:
    described = {key: job.settings[key] for key in ("kind", "number", "title", "caption")}
    write_json(job.output("notes"), {**described, "notes": notes + provenance(job), **content})
