"""`ketsmith plan`: the jobs, GPU time and disk that a dry run stands for."""

from collections import defaultdict
from pathlib import Path
from statistics import median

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


def units(job: Job) -> float:
    """Records passed in training, or circuits sampled."""
    if job.stage == "train":
        return job.machine["records"] * job.settings["epochs"]
    targets = sum(stop - start for start, stop in job.settings["blocks"])
    return targets * job.settings["samples"] * job.settings["repeats"]


def published_hours_per_unit(job: Job) -> float:
    qubits = min(max(job.machine["qubits"], 2), 4)
    beyond = max(1, job.machine["qubits"] / qubits) ** 2
    if job.stage == "train":
        hours = 24 * published_value("table 3.6", qubits=qubits) * THESIS_GPUS[qubits]
        return beyond * hours / (THESIS_RECORDS[qubits] * THESIS_EPOCHS)
    longer = published_value("figure 3.2", qubits=qubits) / published_value("figure 3.2", qubits=2)
    return beyond * longer * published_value("section 3.2") / 3600 / THESIS_SAMPLES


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


def speed_factors(plan: Plan) -> dict[tuple[str, str], float]:
    """For each stage and base model, measured time as a share of the thesis's."""
    shares, current = defaultdict(list), current_jobs(plan)
    for job in plan.of_stage("train") + plan.of_stage("sample"):
        if job.id in current and (hours := measured_hours(job)) is not None:
            expected = units(job) * published_hours_per_unit(job)
            shares[job.stage, _workload(job)].append(hours / expected)
    return {key: median(values) for key, values in shares.items()}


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
    factors = speed_factors(plan)
    totals: dict[str, list[float]] = {job.stage: [0, 0, 0] for job in plan.jobs.values()}
    unmeasured = set()
    for job in jobs:
        hours = MODEL_LOAD_HOURS if job.machine.get("device") == "cuda" else 0
        if job.stage in ("train", "sample"):
            key = job.stage, _workload(job)
            hours += units(job) * published_hours_per_unit(job) * factors.get(key, 1)
            unmeasured |= {key} - factors.keys()
        for column, amount in enumerate((1, hours, megabytes(job) / 1000)):
            totals[job.stage][column] += amount
    rows = [[stage, *amounts] for stage, amounts in totals.items() if amounts[0]]
    rows.append(["total", *map(sum, zip(*totals.values(), strict=True))])
    lines = [
        f"The study '{plan.study}' has {len(jobs)} jobs to run.\n",
        tabulate(rows, ["stage", "jobs", "GPU-hours", "disk, GB"], floatfmt=",.1f"),
        "\nThe estimate rests on:",
    ]
    for (stage, base), factor in sorted(factors.items()):
        lines.append(f"- {stage}, {base}: finished jobs, at {factor:.2g} times the thesis's time.")
    for stage, base in sorted(unmeasured):
        lines.append(f"- {stage}, {base}: the thesis's published time for {MODEL} on A100s.")
    lines += [
        "- disk: base models of 8B parameters, each with one checkpoint for every run.",
        "Read published times as an upper bound: the thesis sampled one target at a time, and",
        "smaller models and the oracle recipe need far less. They give way to measured times as",
        "jobs finish. A job that finds its result in the checkpoint folder returns at once.",
    ]
    return "\n".join(lines)
