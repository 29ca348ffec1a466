"""The models that `ketsmith check` tries."""

from ketsmith.checks.settings import Trial
from ketsmith.llm.settings import Decoding
from ketsmith.study.catalog import TARGETS_PER_BLOCK, Catalog
from ketsmith.study.cells import learns_from_oracle, wording_of
from ketsmith.study.schema import Cell

SELECTION_ONE_IN = 20


def _trial(study: Catalog, name: str, cell: Cell) -> Trial:
    training, records = study.training(cell), study.records(cell)
    evaluated = min(records // SELECTION_ONE_IN, training.eval_records or records)
    return Trial(
        name,
        study.workload(cell),
        study.family(cell.circuits, cell.qubits),
        learns_from_oracle(cell),
        study.teacher(cell),
        wording_of(cell),
        training,
        evaluated / (training.eval_steps * training.batch_size),
        Decoding(top_p=study.config.sampling.top_p),
        min(cell.targets, TARGETS_PER_BLOCK),
        cell.samples,
    )


def trials_of(study: Catalog) -> dict[str, tuple[Cell, Trial]]:
    """For each base model, recipe and kind of tokens, the run with the longest samples."""
    cells = [cell for cell in study.largest_cells() if cell.fine_tuned]
    cells.sort(
        key=lambda c: (c.qubits, c.language == "python", c.prompt == "full", c.rank, c.samples)
    )
    longest = {f"{cell.base}-{cell.recipe}-{wording_of(cell).tokens}": cell for cell in cells}
    return {name: (cell, _trial(study, name, cell)) for name, cell in longest.items()}
