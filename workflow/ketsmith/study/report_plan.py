"""The jobs that turn scores into the summary, the figures, the tables and the report."""

from itertools import product
from pathlib import Path
from typing import Any

from ketsmith.files import file_digest
from ketsmith.jobs.code_hash import PACKAGE
from ketsmith.jobs.plan import Plan
from ketsmith.report.items import ITEMS, Item
from ketsmith.study.application_plan import SETTINGS as APPLICATIONS
from ketsmith.study.application_plan import application_records
from ketsmith.study.check_plan import plan_check
from ketsmith.study.names import dataset_name, labels, model_name, run_name
from ketsmith.study.planner import Planner
from ketsmith.study.schema import Cell, Study
from ketsmith.study.values import for_qubits

CLASSIFIERS = ["reuploading", "kernel-svm", "hhl-svm", "classical"]
Needs = tuple[dict[str, Any], dict[str, Any]]  # an item's settings, and its inputs


def _resource(name: str) -> str:
    return file_digest(Path(PACKAGE, "report", name))


def _cuts(cells: list[Cell]) -> list[tuple[str, int, int, int]]:
    """Each target set and number of targets and of samples, with its most repeats."""
    ordered = sorted(cells, key=lambda cell: cell.repeats)
    repeats = {(cell.target_set, cell.targets, cell.samples): cell.repeats for cell in ordered}
    return sorted((*cut, count) for cut, count in repeats.items())


class ReportPlanner(Planner):
    """Each `need_` method serves one of the words in an item's `needs`."""

    def describe(self, cell: Cell) -> dict[str, Any]:
        amounts = cell.model_dump(include={"target_set", "targets", "samples", "repeats"})
        return labels(self.study, cell) | amounts | {"run": run_name(cell)}

    def need_cells(self, cells: list[Cell]) -> Needs:
        inputs = {f"scores/{run}": self.scores(run) for run in map(run_name, cells)}
        return {"cells": [self.describe(cell) for cell in cells]}, inputs

    def need_all(self) -> Needs:
        """For each run and target set, the cell that looks at the most of it."""
        cells = [cell for cells in self.runs.values() for cell in cells]
        cells.sort(key=lambda cell: (cell.targets, cell.samples, cell.repeats))
        largest = {(run_name(cell), cell.target_set): cell for cell in cells}
        return self.need_cells([largest[key] for key in sorted(largest)])

    def targets_of(self, cells: list[Cell]) -> dict[str, str]:
        return {f"targets/{run_name(cell)}/{cell.target_set}": self.targets(cell) for cell in cells}

    def models(self, cells: list[Cell]) -> Needs:
        trained = {model_name(cell): cell for cell in cells if cell.generator == "llm"}
        described = [self.describe(trained[name]) | {"run": name} for name in sorted(trained)]
        return {"models": described}, {f"model/{n}": self.model(c) for n, c in trained.items()}

    def need_scaling_models(self) -> Needs:
        return self.models(self.experiments["scaling"])

    def need_all_models(self) -> Needs:
        return self.models([cells[0] for cells in self.runs.values()])

    def showcase(self) -> list[Cell]:
        return [cell for cell in self.experiments["scaling"] if cell.generator == "llm"][:1]

    def need_example(self) -> Needs:
        settings, inputs = self.need_cells(self.showcase())
        return settings, inputs | self.targets_of(self.showcase())

    def need_anatomy(self) -> Needs:
        settings, inputs = self.models(self.showcase())
        for cell in self.showcase():
            reads = {"model": self.model(cell), "targets": self.targets(cell)}
            inputs |= self.add("anatomy", model_name(cell), {}, reads, **self.on_gpu())
        return settings, inputs

    def need_replies(self) -> Needs:
        base = str(self.study.run.base)
        settings, reads = (
            {"precision": self.study.training.precision},
            {"base": self.base_model(base)},
        )
        return {}, self.add("probe", base, settings, reads, **self.on_gpu())

    def headline_size(self, circuits: str, qubits: int) -> int | str:
        if circuits != self.study.run.circuits:
            return "all"
        size = for_qubits(self.study.run.size, qubits)
        return size if size == "all" or size <= self.study.circuits[circuits].pool else "all"

    def headline_cells(self) -> list[Cell]:
        """The study's default run, at each qubit count of its circuits."""
        run = self.study.run
        amounts = {"generator": "llm", "targets": 1, "samples": 1, "repeats": 1}
        return [
            Cell.model_validate(
                dict(run) | amounts | {"qubits": n, "size": self.headline_size(run.circuits, n)}
            )
            for n in sorted(self.study.circuits[run.circuits].qubits)
        ]

    def need_record(self) -> Needs:
        cell = self.headline_cells()[0]
        return {"dataset": labels(self.study, cell)["dataset"]}, self.dataset_of(cell)

    def need_lengths(self) -> Needs:
        cells = [
            cell.model_copy(update={"language": language})
            for cell in self.headline_cells()
            for language in ("qasm", "python")
        ]
        inputs = {f"lengths/{i}": self.encoding(cell)["manifest"] for i, cell in enumerate(cells)}
        keys = ("model", "dataset", "qubits", "language")
        return {"encodings": [{k: labels(self.study, c)[k] for k in keys} for c in cells]}, inputs

    def expressibility(self, families: list[str]) -> Needs:
        datasets, inputs = [], {}
        for name in families:
            circuits = self.study.circuits[name]
            for qubits in sorted(circuits.qubits):
                size = self.headline_size(name, qubits)
                dataset = dataset_name(name, qubits, size)
                settings = {"bins": self.study.bins, "seed": self.study.seed}
                splits = {"splits": list(self.dataset(name, qubits, size).values())}
                outputs = self.add("expressibility", dataset, settings, splits)
                inputs[f"expressibility/{dataset}"] = outputs["expressibility"]
                datasets.append({"dataset": dataset, "circuits": name, **self.family(name, qubits)})
        return {"datasets": datasets}, inputs

    def need_expressibility(self) -> Needs:
        return self.expressibility([self.study.run.circuits])

    def need_all_expressibility(self) -> Needs:
        return self.expressibility(
            sorted(name for name, c in self.study.circuits.items() if c.unique != "literally")
        )

    def need_training_states(self) -> Needs:
        compared = {cell.qubits for cell in self.experiments["comparison"]}
        cells = [cell for cell in self.headline_cells() if cell.qubits in compared]
        datasets = {str(cell.qubits): labels(self.study, cell)["dataset"] for cell in cells}
        return {"datasets": datasets}, {
            f"train/{c.qubits}": self.dataset_of(c)["train"] for c in cells
        }

    def measured(self, stage: str, cells: list[Cell], settings: dict[str, Any]) -> Needs:
        """One job for each cell on each of the two large target sets."""
        described: list[dict[str, Any]] = []
        inputs = {}
        settings = settings | {"targets": self.study.synthesis.targets}
        for target_set, cell in product(("validation", "haar"), cells):
            targets = self.targets(cell.model_copy(update={"target_set": target_set}))
            reads = {"targets": targets} | (
                {"model": self.policy(cell)} if stage == "layouts" else {}
            )
            (inputs[f"measurements/{len(described)}"],) = self.add(
                stage, Path(targets).stem, settings, reads
            ).values()
            described.append(
                {
                    "target_set": target_set,
                    "qubits": cell.qubits,
                    "seconds": settings.get("seconds"),
                }
            )
        return {"measurements": [{k: v for k, v in d.items() if v} for d in described]}, inputs

    def need_synthesis(self) -> Needs:
        synthesis = self.study.synthesis
        cells = [cell for cell in self.headline_cells() if cell.qubits in synthesis.qubits]
        return self.measured(
            "synthesise", cells, {"fidelities": sorted({*synthesis.fidelities, 1.0})}
        )

    def need_layouts(self) -> Needs:
        stepwise = [cell for cell in self.experiments["comparison"] if cell.generator == "stepwise"]
        cells = [
            next(c for c in stepwise if c.qubits == n)
            for n in sorted(self.study.synthesis.proposal_qubits)
        ]
        return self.measured("layouts", cells, {"seconds": self.study.synthesis.proposal_seconds})

    def need(self, word: str) -> Needs:
        names = {"applications": list(APPLICATIONS), "classifiers": CLASSIFIERS}.get(word, [word])
        if names[0] in APPLICATIONS:
            return {}, {"records": application_records(self, *names)}
        if word not in self.experiments:
            return getattr(self, f"need_{word}")()
        settings, inputs = self.need_cells(self.experiments[word])
        return settings, inputs | self.targets_of(self.experiments[word])

    def item(self, item: Item) -> dict[str, str]:
        settings = {**item._asdict(), "published": _resource("published.csv")}
        inputs: dict[str, Any] = {}
        for more_settings, more_inputs in map(self.need, item.needs):
            settings, inputs = settings | more_settings, inputs | more_inputs
        module = f"report.{item.kind}s.{item.slug.replace('-', '_')}"
        return self.add(item.kind, item.name, settings, inputs, module)

    def summary(self) -> None:
        runs = {
            run: {
                "labels": labels(self.study, cells[0]),
                "cuts": _cuts(cells),
            }
            for run, cells in sorted(self.runs.items())
        }
        self.add(
            "summary", "summary", {"runs": runs}, {f"scores/{r}": self.scores(r) for r in runs}
        )

    def application_summary(self) -> None:
        records = {"records": application_records(self, *APPLICATIONS)}
        self.add("summary", "applications", {}, records, "evaluation.applications")

    def report(self) -> None:
        outputs = {f"{item.kind}/{item.name}": self.item(item) for item in ITEMS}
        inputs = {
            f"{name}/{key}": paths[key]
            for name, paths in outputs.items()
            for key in ("notes", "png")
            if key in paths
        }
        settings = {
            "study": self.study.study,
            "items": list(outputs),
            "settings": self.study.model_dump(
                mode="json", include={"training", "oracle", "stepwise", "sampling"}
            ),
            "template": _resource("page.html.j2"),
        }
        self.add("report", "report", settings, inputs)


def plan_study(study: Study) -> Plan:
    planner = ReportPlanner(study)
    for name, circuits in sorted(study.circuits.items()):
        for qubits in sorted(circuits.qubits):
            for size in circuits.sizes:
                planner.dataset(name, qubits, size)
    planner.summary()
    planner.application_summary()
    planner.report()
    plan_check(planner)
    return planner.plan
