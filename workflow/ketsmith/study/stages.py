"""Each stage's module, and its outputs under results/<study>/. The rules take both from here."""

from typing import NamedTuple


class Stage(NamedTuple):
    module: str
    outputs: dict[str, str]


STAGES = {
    "pool": Stage("data.pool", {"pool": "pools/{name}.parquet"}),
    "dataset": Stage(
        "data.dataset",
        {split: f"datasets/{{name}}/{split}.parquet" for split in ("train", "validation")},
    ),
    "oracle": Stage(
        "data.oracle_dataset",
        {split: f"datasets/{{name}}/{split}.parquet" for split in ("train", "validation")},
    ),
    "targets": Stage("data.targets", {"targets": "targets/{name}.parquet"}),
    "expressibility": Stage(
        "evaluation.expressibility", {"expressibility": "expressibility/{name}.json"}
    ),
    "fetch": Stage("generators.llm.fetch", {"manifest": "base_models/{name}.json"}),
    "encode": Stage(
        "generators.llm.encode",
        {"tokens": "tokens/{name}.parquet", "manifest": "tokens/{name}.json"},
    ),
    "train": Stage("generators.llm.train", {"manifest": "runs/{name}/manifest.json"}),
    "anatomy": Stage("generators.llm.anatomy", {"anatomy": "runs/{name}/anatomy.json"}),
    "probe": Stage("generators.llm.probe", {"replies": "replies/{name}.json"}),
    "sample": Stage("generators.llm.sample", {"samples": "samples/{name}.parquet"}),
    "policy": Stage("generators.stepwise.train", {"manifest": "runs/{name}/manifest.json"}),
    "propose": Stage("generators", {"samples": "samples/{name}.parquet"}),
    "score": Stage("evaluation.score", {"scores": "scores/{name}.parquet"}),
    "synthesise": Stage("evaluation.synthesis", {"circuits": "synthesis/{name}.parquet"}),
    "layouts": Stage("evaluation.proposals", {"counts": "layouts/{name}.parquet"}),
    "plateau": Stage(
        "applications.experiments.plateau_shard", {"record": "applications/gradients/{name}.json"}
    ),
    "application": Stage("applications.experiments", {"record": "applications/{name}.json"}),
    "check_cpu": Stage("checks.cpu", {"records": "check/{name}/records.parquet"}),
    "check_model": Stage("checks.model", {"speeds": "check/{name}/speeds.json"}),
    "summary": Stage("evaluation.summary", {"summary": "{name}.csv"}),
    "figure": Stage(
        "report.figures",
        {
            "png": "figures/{name}.png",
            "pdf": "figures/{name}.pdf",
            "notes": "notes/figure-{name}.json",
        },
    ),
    "table": Stage(
        "report.tables",
        {
            **{suffix: f"tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")},
            "notes": "notes/table-{name}.json",
        },
    ),
    "report": Stage("report.page", {"page": "{name}.html"}),
}
