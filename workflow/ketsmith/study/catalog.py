"""What the rules look up: from a name in a path to its run, and from a run to its typed settings.

It knows no path and no job. Those are the rules'.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from ketsmith.data.random_circuits import Family
from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.settings import Rules
from ketsmith.generators.llm.base.folder import is_folder
from ketsmith.generators.llm.settings import Decoding, FineTuning, Shard, Source
from ketsmith.generators.settings import Draws
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.jobs.job import Workload
from ketsmith.study.cells import (
    alpha_of,
    family_of,
    outside_file,
    size_of,
    targets_name,
    training_of,
)
from ketsmith.study.names import encoding_name, labels, model_name, run_name
from ketsmith.study.schema import Cell, Study
from ketsmith.study.values import for_qubits

TARGETS_PER_BLOCK = 10
TRAINING_SHARE = 0.9


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


class Catalog:
    def __init__(self, config: Study, experiments: dict[str, list[Cell]]) -> None:
        self.config, self.experiments = config, experiments
        self.cells_of_run: dict[str, list[Cell]] = defaultdict(list)
        for cells in experiments.values():
            for cell in cells:
                self.cells_of_run[run_name(cell)].append(cell)
        # Any of a name's cells stands for it: they differ only in how much they look at.
        self.runs = {name: cells[0] for name, cells in sorted(self.cells_of_run.items())}
        self.models = {model_name(c): c for c in self.runs.values() if c.generator == "llm"}
        self.stepwise = {model_name(c): c for c in self.runs.values() if c.generator == "stepwise"}
        # The model that Figures 2.2, 2.3 and 3.1 show, if the study has one.
        self.showcase = [cell for cell in experiments["scaling"] if cell.generator == "llm"][:1]
        encoded = [*self.models.values(), *self.headline_cells("qasm", "python")]
        self.encodings = {encoding_name(cell): cell for cell in encoded}

    def runs_of(self, generators: Iterable[str]) -> list[str]:
        return [name for name, cell in self.runs.items() if cell.generator in generators]

    def cells(self, run: str, target_set: str) -> list[Cell]:
        return [cell for cell in self.cells_of_run[run] if cell.target_set == target_set]

    def target_sets(self, run: str) -> dict[str, Cell]:
        cells = sorted(self.cells_of_run[run], key=lambda cell: cell.target_set)
        return {cell.target_set: cell for cell in cells}

    def model_target_sets(self, model: str) -> dict[str, Cell]:
        runs = (run for run in self.runs_of(["stepwise"]) if model_name(self.runs[run]) == model)
        return dict(sorted((k, cell) for run in runs for k, cell in self.target_sets(run).items()))

    def compared_stepwise(self, targets: str) -> Cell:
        """The first stepwise run of the comparison that has as many qubits as a targets file."""
        qubits = int(re.findall(r"-(\d+)q", targets)[-1])
        compared = self.experiments["comparison"]
        return next(c for c in compared if (c.generator, c.qubits) == ("stepwise", qubits))

    def outside_file(self, run: str, target_set: str) -> Path:
        cell = self.runs[run]
        targets = targets_name(cell.circuits, cell.qubits, target_set)
        return outside_file(self.config, cell.generator, targets)

    def largest_cells(self, *sameness: str) -> list[Cell]:
        """Of each run's cells that agree in `sameness`, the one that looks at the most."""
        cells = [cell for cells in self.cells_of_run.values() for cell in cells]
        cells.sort(key=lambda cell: (cell.targets, cell.samples, cell.repeats))
        largest = {(run_name(c), *(getattr(c, key) for key in sameness)): c for c in cells}
        return [largest[key] for key in sorted(largest)]

    def headline_size(self, circuits: str, qubits: int) -> int | str:
        size = for_qubits(self.config.run.size, qubits)
        fits = size == "all" or size <= self.config.circuits[circuits].pool
        return size if circuits == self.config.run.circuits and fits else "all"

    def headline_cells(self, *languages: str) -> list[Cell]:
        """The study's default run, at each qubit count of its circuits."""
        run = self.config.run
        plain = dict(run) | {"generator": "llm", "targets": 1, "samples": 1, "repeats": 1}
        return [
            Cell.model_validate(
                plain
                | {"qubits": n, "size": self.headline_size(run.circuits, n), "language": language}
            )
            for n in sorted(self.config.circuits[run.circuits].qubits)
            for language in languages or [run.language]
        ]

    def labels(self, cell: Cell) -> Labels:
        amounts = cell.model_dump(include={"target_set", "targets", "samples", "repeats"})
        return Labels(run=run_name(cell), **labels(self.config, cell), **amounts)

    def family(self, circuits: str, qubits: int) -> Family:
        return family_of(self.config.circuits[circuits], qubits)

    def family_told(self, cell: Cell) -> Family | None:
        return self.family(cell.circuits, cell.qubits) if cell.traits.uses_family else None

    def source(self, base: str) -> Source:
        model = self.config.base_models[base]
        return Source(model.source, model.revision, is_folder(model.source))

    def training(self, cell: Cell) -> FineTuning:
        training = training_of(self.config, cell)
        return FineTuning(
            **training.model_dump(exclude={"batch_size"}),
            batch_size=for_qubits(training.batch_size, cell.qubits),
            rank=cell.rank,
            alpha=alpha_of(cell),
            seed=cell.seed,
        )

    def curriculum(self, cell: Cell) -> Curriculum:
        by_qubits = self.config.stepwise.model_dump(exclude={"temperature"})
        sizes = {key: for_qubits(values, cell.qubits) for key, values in by_qubits.items()}
        return Curriculum(self.family(cell.circuits, cell.qubits), **sizes, seed=cell.seed)

    def decoding(self, way: str) -> Decoding:
        sampling = self.config.sampling
        return {
            "top-p": Decoding(sampling.temperature, top_p=sampling.top_p),
            "top-k": Decoding(sampling.temperature, top_k=sampling.top_k),
            "greedy": Decoding(top_k=1),
            "beam": Decoding(beams=sampling.beams),
        }[way]

    def draws(self, run: str, target_set: str) -> Draws:
        """As much as the most demanding of the run's cells looks at."""
        cells = self.cells(run, target_set)
        return Draws(
            cells[0].generator,
            cells[0].language,
            targets=max(cell.targets for cell in cells),
            samples=max(cell.samples for cell in cells),
            repeats=max(cell.repeats for cell in cells),
            seed=self.config.seed,
        )

    def shards(self, run: str, target_set: str) -> list[Shard]:
        draws = self.draws(run, target_set)
        blocks = list(pairwise([*range(0, draws.targets, TARGETS_PER_BLOCK), draws.targets]))
        # Only a language model is slow enough to split, and not for one sample of each target.
        split = draws.generator == "llm" and draws.samples * draws.repeats > 1
        size = math.ceil(len(blocks) / self.config.compute.shards) if split else len(blocks)
        return [
            Shard(blocks[start : start + size], draws.samples, draws.repeats, draws.seed)
            for start in range(0, len(blocks), size)
        ]

    def shard(self, run: str, target_set: str, number: str, count: str) -> Shard:
        shards = self.shards(run, target_set)
        if int(count) != len(shards):
            raise ValueError(f"{run} has {len(shards)} shards for the {target_set} targets")
        return shards[int(number) - 1]

    def rules(self, cell: Cell) -> Rules:
        family = self.family(cell.circuits, cell.qubits)
        gates = [*family.gates, "h"] if family.hadamard_layer else family.gates
        return Rules(gates, len(family.opening) + max(family.lengths), cell.traits.unaided)

    def records(self, cell: Cell) -> int:
        size = size_of(cell)
        return size if isinstance(size, int) else self.config.circuits[cell.circuits].pool

    def workload(self, cell: Cell, shard: Shard | None = None) -> Workload:
        """Of training the cell's model, or of sampling a shard from it."""
        units = TRAINING_SHARE * self.records(cell) * training_of(self.config, cell).epochs
        if shard:
            units = sum(end - start for start, end in shard.blocks) * shard.samples * shard.repeats
        return Workload(f"{cell.base} ({cell.recipe} recipe)", cell.qubits, units)
