"""Stage: train one stepwise policy, unless it has been trained."""

from pathlib import Path
from typing import Any

from ketsmith.data.target_file import exact_states
from ketsmith.files import digest
from ketsmith.generators.store import train_once
from ketsmith.jobs.job import Job


def run(job: Job) -> None:
    reported = exact_states(job.input_list("targets"))

    def train(folder: Path) -> dict[str, Any]:
        # Imported here so that a finished model returns without loading torch.
        from ketsmith.generators.stepwise.fit import fit

        return fit(job, reported, folder)

    kept_out = digest(sorted((reported.view(float).round(9) + 0.0).tolist()))
    train_once(job, {"targets_kept_out": kept_out}, train, generator="stepwise")
