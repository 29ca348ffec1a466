"""`ketsmith plan`: the jobs, GPU time and disk that a dry run stands for."""

from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tabulate import tabulate

from ketsmith.files import read_json
from ketsmith.jobs.job import Job
from ketsmith.jobs.plan import Plan
from ketsmith.jobs.receipts import current_jobs
from ketsmith.parquet import read_table
from ketsmith.report.published import MODEL, published_value

THESIS_RECORDS = {2: 25_000, 3: 71_760, 4: 100_682}  # the first is our reading; it is not stated
THESIS_GPUS = {2: 1, 3: 1, 4: 2}
THESIS_EPOCHS, THESIS_SAMPLES = 10, 50
MODEL_LOAD_HOURS = 0.05
# In MB, for a model of Llama-3-8B's size: its weights; LoRA's 2.6M fp32 parameters for each unit
# of rank, kept once and four times more in a checkpoint; and compressed text.
BASE_MODEL_MB, ADAPTER_MB_PER_RANK, RECORD_MB, SAMPLE_MB = 16_000, 5 * 10.5, 3e-4, 1.5e-4


class Speed(NamedTuple):
    hours_per_unit: float  # GPU-hours for one record passed in training, or one circuit sampled
    qubits: int
    source: str


def units(job: Job) -> float:
    """Records passed in training, or circuits sampled."""
    if job.stage == "train":
        return job.machine["records"] * job.settings["epochs"]
    targets = sum(stop - start for start, stop in job.settings["blocks"])
    return targets * job.settings["samples"] * job.settings["repeats"]


def sample_length(qubits: int) -> float:
    """The thesis's mean tokens in a sample, taken to grow quadratically beyond its 4 qubits."""
    published = min(max(qubits, 2), 4)
    return published_value("figure 3.2", qubits=published) * max(1, qubits / published) ** 2


def published_speeds(stage: str) -> list[Speed]:
    source = f"the thesis's published time for {MODEL} on A100s"
    if stage == "sample":
        return [Speed(published_value("section 3.2") / 3600 / THESIS_SAMPLES, 2, source)]
    return [
        Speed(24 * published_value("table 3.6", qubits=n) * THESIS_GPUS[n] / passed, n, source)
        for n, passed in ((n, records * THESIS_EPOCHS) for n, records in THESIS_RECORDS.items())
    ]


def _workload(job: Job) -> str:
    return f"{job.machine['base']} ({job.machine['recipe']} recipe)"


def measured_hours(job: Job) -> float | None:
    output = Path(next(iter(job.outputs.values())))
    if not output.exists():
        return None
    if job.stage == "train":
        training = read_json(output)["training"]
        return training["seconds"] * training["processes"] / 3600
    return sum(read_table(output, ["seconds"])["seconds"].to_pylist()) / 3600


def measured_speeds(plan: Plan) -> dict[tuple[str, str], list[Speed]]:
    """For each stage and workload, the speeds of finished jobs, or else those of the check."""
    checked, finished, current = defaultdict(list), defaultdict(list), current_jobs(plan)
    for job in plan.of_stage("check_model"):
        if job.output("speeds").exists():
            speeds = read_json(job.output("speeds"))
            for stage in ("train", "sample"):
                source = f"`ketsmith check` on {speeds['device']}"
                speed = Speed(speeds[stage] / 3600, job.machine["qubits"], source)
                checked[stage, _workload(job)].append(speed)
    for job in plan.of_stage("train") + plan.of_stage("sample"):
        if job.id in current and (hours := measured_hours(job)) is not None:
            speed = Speed(hours / units(job), job.machine["qubits"], "finished jobs")
            finished[job.stage, _workload(job)].append(speed)
    return checked | finished


def hours_per_unit(speeds: list[Speed], qubits: int) -> float:
    """From the speeds at the closest number of qubits, as time goes with a sample's length."""
    closest = min((speed.qubits for speed in speeds), key=lambda other: abs(other - qubits))
    hours = median(speed.hours_per_unit for speed in speeds if speed.qubits == closest)
    return hours * sample_length(qubits) / sample_length(closest)


def megabytes(job: Job) -> float:
    match job.stage:
        case "fetch":
            return 0 if job.settings["folder"] else BASE_MODEL_MB
        case "pool":
            return RECORD_MB * job.settings["size"]
        case "dataset" if job.settings["size"] != "all":
            return RECORD_MB * job.settings["size"]
        case "encode":
            return 15
        case "train":
            return ADAPTER_MB_PER_RANK * job.settings["rank"]
        case "sample":
            return 4 * SAMPLE_MB * units(job)  # in the shard, its parts, and twice in the scores
    return 1


def describe_cost(plan: Plan, jobs: list[Job]) -> str:
    if not jobs:
        return f"The study '{plan.study}' is up to date: there is nothing to run."
    measured = measured_speeds(plan)
    totals: dict[str, list[float]] = {job.stage: [0, 0, 0] for job in plan.jobs.values()}
    sources = {}
    for job in jobs:
        hours = MODEL_LOAD_HOURS if job.machine.get("device") == "cuda" else 0
        if job.stage in ("train", "sample"):
            key = job.stage, _workload(job)
            speeds = measured.get(key) or published_speeds(job.stage)
            hours += units(job) * hours_per_unit(speeds, job.machine["qubits"])
            sources[key] = speeds[0].source
        for column, amount in enumerate((1, hours, megabytes(job) / 1000)):
            totals[job.stage][column] += amount
    rows = [[stage, *amounts] for stage, amounts in totals.items() if amounts[0]]
    rows.append(["total", *map(sum, zip(*totals.values(), strict=True))])
    lines = [
        f"The study '{plan.study}' has {len(jobs)} jobs to run.\n",
        tabulate(rows, ["stage", "jobs", "GPU-hours", "disk, GB"], floatfmt=",.1f"),
        "\nThe estimate rests on:",
    ]
    lines += [f"- {stage}, {base}: {source}." for (stage, base), source in sorted(sources.items())]
    lines += [
        "- disk: base models of 8B parameters, each with one checkpoint for every run.",
        "Read published times as an upper bound: the thesis sampled one target at a time, and",
        "smaller models and the oracle recipe need far less. They give way to the times of",
        "`ketsmith check`, and those to the times of finished jobs. A job that finds its result in",
        "the checkpoint folder returns at once.",
    ]
    return "\n".join(lines)
