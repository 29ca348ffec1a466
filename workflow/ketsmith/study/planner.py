"""The jobs from random circuit to scores. Each method asks for the jobs that its own job reads."""

import math
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from ketsmith.files import file_digest
from ketsmith.jobs.job import Job
from ketsmith.jobs.plan import Plan
from ketsmith.study.cells import (
    all_cells,
    alpha_of,
    encoding_settings,
    family_settings,
    learns_from_oracle,
    outside_file,
    set_size,
    size_of,
    targets_name,
    training_of,
)
from ketsmith.study.consistency import is_folder
from ketsmith.study.names import (
    dataset_name,
    encoding_name,
    model_name,
    run_name,
    training_data_name,
)
from ketsmith.study.schema import BASELINES, Cell, Study
from ketsmith.study.stages import STAGES
from ketsmith.study.values import for_qubits

TARGETS_PER_BLOCK = 10
MODEL_FILES = (".json", ".txt", ".model", ".jinja", ".safetensors")


class Planner:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.plan = Plan(study.study, study.site.model_dump())
        self.experiments = all_cells(study)
        self.runs: dict[str, list[Cell]] = defaultdict(list)
        for cells in self.experiments.values():
            for cell in cells:
                self.runs[run_name(cell)].append(cell)

    def add(
        self,
        stage: str,
        name: str,
        settings: dict[str, Any],
        inputs: dict[str, Any] | None = None,
        module: str | None = None,
        **machine: Any,
    ) -> dict[str, str]:
        """Plan a job, unless it is planned, and return its outputs."""
        job_id = f"{stage}/{name}"
        if job_id not in self.plan.jobs:
            outputs = {
                key: str(self.plan.folder / pattern.format(name=name))
                for key, pattern in STAGES[stage].outputs.items()
            }
            lists = {key: [v] if isinstance(v, str) else v for key, v in (inputs or {}).items()}
            module = f"ketsmith.{module or STAGES[stage].module}"
            self.plan.add(Job(job_id, module, settings, lists, outputs, machine=machine))
        return self.plan.jobs[job_id].outputs

    def on_gpu(self, **more: Any) -> dict[str, Any]:
        return self.study.compute.model_dump(exclude={"gpus", "shards"}) | more

    def workload(self, cell: Cell) -> dict[str, Any]:
        """What `ketsmith plan` prices a job by."""
        return cell.model_dump(include={"base", "recipe", "qubits"})

    def family(self, circuits: str, qubits: int) -> dict[str, Any]:
        return family_settings(self.study.circuits[circuits], qubits)

    def pool(self, circuits: str, qubits: int) -> str:
        settings = {
            "family": self.family(circuits, qubits),
            "size": self.study.circuits[circuits].pool,
            "unique": self.study.circuits[circuits].unique,
            "seed": self.study.seed,
        }
        return self.add("pool", f"{circuits}-{qubits}q", settings)["pool"]

    def dataset(self, circuits: str, qubits: int, size: int | str) -> dict[str, str]:
        name = dataset_name(circuits, qubits, size)
        return self.add("dataset", name, {"size": size}, {"pool": self.pool(circuits, qubits)})

    def dataset_of(self, cell: Cell) -> dict[str, str]:
        splits = self.dataset(cell.circuits, cell.qubits, size_of(cell))
        if not learns_from_oracle(cell):
            return splits
        sets = ("validation", "named", *sorted(self.study.target_sets))
        filled = [name for name in sets if set_size(self.study, name, cell.qubits)]
        targets = [self.targets(cell.model_copy(update={"target_set": name})) for name in filled]
        return self.add("oracle", training_data_name(cell), {}, splits | {"targets": targets})

    def targets(self, cell: Cell) -> str:
        name, count = (
            targets_name(cell.circuits, cell.qubits, cell.target_set),
            self.study.sampling.targets,
        )
        if cell.target_set == "validation":
            pool = {"pool": self.pool(cell.circuits, cell.qubits)}
            return self.add("targets", name, {"count": count}, pool)["targets"]
        settings: dict[str, Any] = {"kind": cell.target_set, "qubits": cell.qubits}
        inputs = {}
        if cell.target_set == "haar":
            settings |= {"count": count, "seed": self.study.seed}
        elif cell.target_set != "named":
            path = Path(self.study.target_sets[cell.target_set]).expanduser()
            settings, inputs = settings | {"content": file_digest(path)}, {"file": str(path)}
        return self.add("targets", name, settings, inputs, "data.other_targets")["targets"]

    def base_model(self, name: str | None) -> str:
        base = self.study.base_models[str(name)]
        settings = {"source": base.source, "revision": base.revision, "folder": False}
        files = []
        if is_folder(base.source):
            folder = Path(base.source).expanduser()
            settings |= {"folder": True}
            files = sorted(str(path) for path in folder.glob("*") if path.suffix in MODEL_FILES)
        return self.add(
            "fetch",
            str(name),
            settings,
            {"files": files},
            online=True,
            checkpoints=self.study.compute.checkpoints,
        )["manifest"]

    def encoding(self, cell: Cell) -> dict[str, str]:
        settings = encoding_settings(cell)
        inputs = {"base": self.base_model(cell.base), **self.dataset_of(cell)}
        return self.add("encode", encoding_name(cell), settings, inputs)

    def policy(self, cell: Cell) -> str:
        by_qubits = self.study.stepwise.model_dump(exclude={"temperature"})
        settings = {key: for_qubits(values, cell.qubits) for key, values in by_qubits.items()}
        settings |= {"family": self.family(cell.circuits, cell.qubits), "seed": cell.seed}
        users = [c for cells in self.runs.values() for c in cells if c.generator == "stepwise"]
        targets = {self.targets(c) for c in users if model_name(c) == model_name(cell)}
        machine = self.study.compute.model_dump(include={"checkpoints", "checkpoint_minutes"})
        inputs = {"targets": sorted(targets)}
        return self.add("policy", model_name(cell), settings, inputs, **machine, resumable=True)[
            "manifest"
        ]

    def training(self, cell: Cell) -> dict[str, Any]:
        training = training_of(self.study, cell)
        return training.model_dump() | {
            "batch_size": for_qubits(training.batch_size, cell.qubits),
            "rank": cell.rank,
            "alpha": alpha_of(cell),
            "seed": cell.seed,
        }

    def model(self, cell: Cell) -> str:
        settings, encoding = self.training(cell), self.encoding(cell)
        inputs = {"tokens": encoding["tokens"], "encoding": encoding["manifest"]}
        size = size_of(cell)
        machine = self.on_gpu(
            processes=for_qubits(self.study.compute.gpus, cell.qubits),
            resumable=True,
            **self.workload(cell),
            records=self.study.circuits[cell.circuits].pool if size == "all" else size,
        )
        return self.add("train", model_name(cell), settings, inputs, **machine)["manifest"]

    def decoding(self, cell: Cell) -> dict[str, Any]:
        sampling = self.study.sampling
        plain = {"temperature": 1.0, "top_p": 1.0, "top_k": None, "beams": 1}
        changes: dict[str, dict[str, Any]] = {
            "top-p": {"top_p": sampling.top_p, "temperature": sampling.temperature},
            "top-k": {"top_k": sampling.top_k, "temperature": sampling.temperature},
            "greedy": {"top_k": 1},
            "beam": {"beams": sampling.beams},
        }
        return plain | changes[cell.decoding]

    def proposals(self, cell: Cell, name: str, settings: dict[str, Any]) -> str:
        """The samples of a generator that needs no GPU."""
        settings = settings | cell.model_dump(include={"generator", "language"})
        inputs = {"targets": self.targets(cell)}
        if cell.generator == "stepwise":
            module = "stepwise.sample"
            settings["temperature"], inputs["model"] = (
                self.study.stepwise.temperature,
                self.policy(cell),
            )
        elif cell.generator in BASELINES:
            module = f"baselines.{cell.generator.replace('random', 'random_circuits')}"
            if cell.generator == "nearest":
                inputs["train"] = self.dataset_of(cell)["train"]
            elif cell.generator != "product":
                settings["family"] = self.family(cell.circuits, cell.qubits)
        else:
            module = "outside"
            path = outside_file(self.study, cell.generator, Path(inputs["targets"]).stem)
            settings["content"], inputs["file"] = file_digest(path), str(path)
        return self.add("propose", name, settings, inputs, f"generators.{module}")["samples"]

    def samples(self, cells: list[Cell]) -> list[str]:
        """The shards that hold as much as the most demanding of the cells needs."""
        cell, folder = cells[0], f"{run_name(cells[0])}/{cells[0].target_set}"
        targets = max(cell.targets for cell in cells)
        settings: dict[str, Any] = {
            "samples": max(cell.samples for cell in cells),
            "repeats": max(cell.repeats for cell in cells),
            "seed": self.study.seed,
        }
        inputs = {"targets": self.targets(cell)}
        if cell.generator != "llm":
            return [self.proposals(cell, f"{folder}/shard-1-of-1", settings | {"targets": targets})]

        blocks = list(pairwise([*range(0, targets, TARGETS_PER_BLOCK), targets]))
        # One sample for each target is too little work to split.
        most = self.study.compute.shards if settings["samples"] * settings["repeats"] > 1 else 1
        size = math.ceil(len(blocks) / most)
        shards = [blocks[start : start + size] for start in range(0, len(blocks), size)]
        return [
            self.add(
                "sample",
                f"{folder}/shard-{number}-of-{len(shards)}",
                settings | self.decoding(cell) | {"blocks": shard},
                inputs | {"model": self.model(cell)},
                **self.on_gpu(resumable=True, **self.workload(cell)),
            )["samples"]
            for number, shard in enumerate(shards, start=1)
        ]

    def scores(self, run: str) -> str:
        cell, inputs = self.runs[run][0], dict[str, Any]()
        target_sets = sorted({cell.target_set for cell in self.runs[run]})
        for target_set in target_sets:
            cells = [cell for cell in self.runs[run] if cell.target_set == target_set]
            inputs[f"targets/{target_set}"] = self.targets(cells[0])
            inputs[f"samples/{target_set}"] = self.samples(cells)
        if cell.generator in ("llm", "nearest"):
            inputs["train"] = self.dataset_of(cell)["train"]
        family = self.family(cell.circuits, cell.qubits)
        opening = cell.qubits * family["hadamard_layer"]
        settings = {
            "target_sets": target_sets,
            "coarse_prompt": (cell.generator, cell.recipe) == ("llm", "oracle"),
            "rules": {
                "gates": family["gates"] + ["h"] * bool(opening),
                "most_gates": opening + max(family["lengths"]),
                "prefixes": cell.generator not in ("stepwise", *BASELINES),
            },
        }
        return self.add("score", run, settings, inputs)["scores"]
