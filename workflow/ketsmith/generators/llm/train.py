"""Stage: train one model, unless these settings, this code and this data have been trained."""

from pathlib import Path
from typing import Any

from ketsmith.files import digest, read_json
from ketsmith.generators.llm.token_file import content_digest, read_examples
from ketsmith.generators.store import train_once
from ketsmith.jobs.job import Job


def run(job: Job) -> None:
    encoding, loss_on = read_json(job.input("encoding")), job.settings["loss_on"]
    train = read_examples(job.input("tokens"), "train", loss_on)
    selection = read_examples(job.input("tokens"), "selection", loss_on)
    selection = selection[: job.settings["eval_records"]]

    def fit(folder: Path) -> dict[str, Any]:
        # Imported here so that a finished model returns without loading torch.
        from ketsmith.generators.llm.finetune import finetune

        return finetune(job, encoding, train, selection, folder)

    data = {
        "base_revision": encoding["base"]["revision"],
        "data": content_digest(train + selection),
        "vocabulary": digest([encoding[k] for k in ("new_tokens", "new_token_codes", "head_ids")]),
    }
    train_once(job, data, fit, generator="llm", encoding=encoding)
