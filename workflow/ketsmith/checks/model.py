"""Stage: try one base model with the code that trains and samples it, and time both."""

import gc
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch

from ketsmith.checks.findings import Findings
from ketsmith.checks.node import check_locks, check_requeueing, check_time_limit
from ketsmith.data.target_file import Target
from ketsmith.errors import KetsmithError
from ketsmith.files import read_json, write_json
from ketsmith.generators.llm import encode
from ketsmith.generators.llm.adapter import load_trained
from ketsmith.generators.llm.example import Example
from ketsmith.generators.llm.finetune import finetune
from ketsmith.generators.llm.hardware import GIB, Hardware, choose_hardware
from ketsmith.generators.llm.sampler import Sampler
from ketsmith.generators.llm.token_file import read_examples
from ketsmith.generators.samples import Sample
from ketsmith.generators.store import CHECKPOINT_FILE, RECORD_FILE
from ketsmith.jobs.interruption import OutOfTime
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.quantum.states import round_amplitudes

TIMED_STEPS = 4
MEMORY_ADVICE = "If the card ran out of memory, lower compute.gpu_memory_gb."
TRAINING_ADVICE = (
    f"{MEMORY_ADVICE} If two GPUs hung, export NCCL_P2P_DISABLE=1 or set compute.gpus to 1."
)


def longest_batch(examples: list[Example], size: int, length: int) -> list[Example]:
    """The longest examples, with their answers repeated until each has `length` tokens."""
    longest = sorted(examples, key=lambda example: -len(example.ids))[:size]
    return [
        replace(e, ids=np.append(e.ids, np.resize(e.ids[::-1], length - len(e.ids))))
        for e in longest
    ]


def peak_memory(hardware: Hardware) -> str:
    if hardware.device.type != "cuda":
        return ""
    return f", in at most {torch.cuda.max_memory_reserved(hardware.device) / GIB:.1f} GB"


class Trial:
    def __init__(self, job: Job) -> None:
        self.job, self.folder = job, job.output("speeds").parent
        self.training = job.settings["training"] | {"epochs": 1, "warmup_steps": 0}
        self.training["eval_steps"] = 2 * TIMED_STEPS  # so only at the end
        self.records = read_table(job.input("records")).filter(
            pc.field("trial") == job.settings["name"]
        )

    def encode(self) -> None:
        own = self.folder / f"process-{os.environ.get('RANK', 0)}"
        splits = {"train": self.records, "validation": self.records.slice(0, 0)}
        for name, records in splits.items():
            write_table(own / f"{name}.parquet", records)
        inputs = {name: [str(own / f"{name}.parquet")] for name in splits} | self.job.inputs
        outputs = {"tokens": str(own / "tokens.parquet"), "manifest": str(own / "tokens.json")}
        settings = self.job.settings["encoding"]
        encode.run(replace(self.job, settings=settings, inputs=inputs, outputs=outputs))
        self.encoding = read_json(own / "tokens.json")
        self.examples = read_examples(own / "tokens.parquet", "train", self.training["loss_on"])
        # A whole dataset has longer samples than these few, by about the answer's headroom.
        prompt = pc.max(read_table(own / "tokens.parquet")["prompt_length"]).as_py()
        self.longest = prompt + self.encoding["answer_limit"]

    def train(
        self, name: str, examples: list[Example], selection: list[Example], **changes: Any
    ) -> dict[str, Any]:
        gc.collect()  # the last model must leave the card before the next is loaded
        job = replace(
            self.job,
            settings=self.training | changes.get("settings", {}),
            outputs={"manifest": str(self.folder / name / "manifest.json")},
            machine=self.job.machine | {"deadline": changes.get("deadline")},
        )
        encoding = self.encoding | {"length_counts": [0] * (1 + max(len(e.ids) for e in examples))}
        return finetune(job, encoding, examples, selection, self.folder / name)

    def train_longest(self, deadline: float | None) -> dict[str, Any]:
        batch = longest_batch(self.examples, self.training["batch_size"], self.longest)
        return self.train("longest", batch, batch[:2], settings={"epochs": 2}, deadline=deadline)

    def train_typical(self) -> dict[str, Any]:
        """Evaluations take the share of the work that they take in the whole run."""
        examples = self.examples[: TIMED_STEPS * self.training["batch_size"]]
        evaluated = max(1, round(len(examples) * self.job.settings["evaluated_share"]))
        return self.train("typical", examples, self.examples[-evaluated:])

    def sample(self, hardware: Hardware) -> list[Sample]:
        gc.collect()
        write_json(self.folder / "typical" / RECORD_FILE, {})
        manifest = {"weights": "typical", "encoding": self.encoding}
        network = load_trained(self.folder / "manifest.json", manifest, hardware)
        sampling, asked = self.job.settings["sampling"], self.job.settings["targets"]
        pairs = zip(states_of(self.records), self.records["allowed_gates"].to_pylist(), strict=True)
        targets = [
            Target(index, state, round_amplitudes(state), state, gates)
            for index, (state, gates) in enumerate(pairs)
        ]
        sampler = Sampler(network, self.encoding, hardware)
        return sampler.sample(targets[:asked], 0, sampling["samples"], sampling)


def run(job: Job) -> None:
    trial, leader = Trial(job), os.environ.get("RANK", "0") == "0"
    findings = Findings(trial.folder, leader)
    if leader:
        check_locks(findings, [Path(folder) for folder in job.machine["locked"]])
        check_time_limit(findings, job.machine["longest_hours"])
    with findings.trying("driver", "Ask for another GPU partition or type."):
        hardware = choose_hardware(job.machine, trial.training["precision"])
        torch.ones(2, 2, dtype=hardware.dtype, device=hardware.device).square().sum().item()
        cards = f"{job.machine['processes']} × {hardware.name}"
        findings.note("driver", True, f"torch {torch.__version__} runs on {cards}")
    with findings.trying("tokenizer", "Install the pinned transformers."):
        trial.encode()
        findings.note("tokenizer", True, f"samples of up to {trial.longest} tokens")

    if not (trial.folder / "longest" / CHECKPOINT_FILE).exists():
        with findings.trying("training", TRAINING_ADVICE):
            try:
                trial.train_longest(deadline=0)  # so it saves and stops after one step
            except OutOfTime:
                findings.note("training", True, "one step")
    check_requeueing(findings)
    with findings.trying("training", TRAINING_ADVICE):
        resumed = trial.train_longest(deadline=None)
        if not resumed["resumes"]:
            raise KetsmithError(
                "the checkpoint was not read; keep results/ where all nodes see it."
            )
        batch = f"{trial.training['batch_size']} × {trial.longest} tokens"
        findings.note("training", True, f"saved and resumed at {batch}{peak_memory(hardware)}")
    with findings.trying("speed", TRAINING_ADVICE):
        typical = trial.train_typical()
        step = typical["seconds"] / len(typical["train_loss"])
        findings.note("speed", True, f"{step:.2g} s for a typical step")
    if not leader:
        return
    with findings.trying("sampling", MEMORY_ADVICE):
        samples = trial.sample(hardware)
        seconds, count = (
            sum(sample.seconds for sample in samples),
            job.settings["sampling"]["samples"],
        )
        detail = f"{seconds * count / len(samples):.2g} s for a target's {count} samples"
        findings.note("sampling", True, detail + peak_memory(hardware))
    speeds = {
        "device": hardware.name,
        "train": typical["seconds"] * typical["processes"] / typical["records"],
        "sample": seconds / len(samples),
    }
    write_json(job.output("speeds"), speeds)
