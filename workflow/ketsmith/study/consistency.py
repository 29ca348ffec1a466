"""Settings that are each valid but cannot go together."""

import re

from ketsmith.errors import KetsmithError
from ketsmith.quantum.gates import ARITY, ROTATIONS
from ketsmith.study.cells import all_cells, size_of
from ketsmith.study.schema import Cell, Circuits, Study
from ketsmith.study.values import for_qubits, size_text

RECORDS_PER_TARGET = 20
MAX_AMPLITUDES = 2**28


def is_folder(source: str) -> bool:
    return source.startswith(("/", ".", "~"))


def _require(condition: object, message: str) -> None:
    if not condition:
        raise KetsmithError(message)


def _require_in_pool(place: str, size: int | str, name: str, circuits: Circuits) -> None:
    _require(
        isinstance(size, str) or size <= circuits.pool,
        f"'{place}' asks for {size_text(size)} records from a pool of {size_text(circuits.pool)}; "
        f"raise 'circuits.{name}.pool' or lower the size.",
    )


def _check_circuits(name: str, circuits: Circuits) -> None:
    place = f"circuits.{name}"
    for key in ("gates", "angles", "qubits"):
        values = getattr(circuits, key)
        _require(len(set(values)) == len(values), f"'{place}.{key}' repeats an entry; keep one.")
    widest = max(circuits.gates, key=ARITY.__getitem__)
    _require(
        ARITY[widest] <= min(circuits.qubits),
        f"'{place}.gates' has {widest}, which does not fit on {min(circuits.qubits)} qubit(s); "
        f"drop the gate or change '{place}.qubits'.",
    )
    _require(
        circuits.angles or ROTATIONS.isdisjoint(circuits.gates),
        f"'{place}.gates' has rotations but '{place}.angles' is empty; add angles such as pi/4.",
    )
    _require(
        circuits.lengths[0] <= circuits.lengths[1],
        f"'{place}.lengths' runs backwards; write the fewest gates first.",
    )
    _require(
        circuits.pool * 2 ** max(circuits.qubits) <= MAX_AMPLITUDES,
        f"'{place}.pool' holds more than {MAX_AMPLITUDES:,} amplitudes; lower it, or the qubits.",
    )
    for size in circuits.sizes:
        _require_in_pool(f"{place}.sizes", size, name, circuits)


def _check_cell(study: Study, place: str, cell: Cell) -> None:
    _require(
        cell.circuits in study.circuits,
        f"'{place}' uses the circuits '{cell.circuits}'; choose from {', '.join(study.circuits)}.",
    )
    circuits = study.circuits[cell.circuits]
    _require(
        cell.qubits in circuits.qubits,
        f"'{place}' uses {cell.qubits} qubits; add them to 'circuits.{cell.circuits}.qubits'.",
    )
    _require(
        cell.targets <= study.sampling.targets,
        f"'{place}' uses {cell.targets} targets of {study.sampling.targets}; lower that number or "
        "raise 'sampling.targets'.",
    )
    _require(
        study.sampling.targets * RECORDS_PER_TARGET <= circuits.pool,
        f"'sampling.targets' is {study.sampling.targets}, but a pool sets aside one record in "
        f"{RECORDS_PER_TARGET}; lower it or raise 'circuits.{cell.circuits}.pool'.",
    )
    if cell.generator != "llm":
        return
    _require(
        cell.base in study.base_models,
        f"'{place}' uses the base model '{cell.base}'; choose from {', '.join(study.base_models)}, "
        "or add it under 'base_models'.",
    )
    _require_in_pool(place, size_of(cell), cell.circuits, circuits)
    _require(
        cell.decoding != "beam" or cell.tokens == "base",
        f"'{place}' combines beam search with new tokens; set 'tokens: base' for it.",
    )
    gpus = for_qubits(study.compute.gpus, cell.qubits)
    _require(
        gpus <= for_qubits(study.training.batch_size, cell.qubits),
        f"'compute.gpus' is {gpus}, more than 'training.batch_size'; lower it.",
    )


def check_consistency(study: Study) -> None:
    _require(
        study.study != "checkpoints", "a study cannot be named 'checkpoints'; rename its file."
    )
    for name, circuits in study.circuits.items():
        _check_circuits(name, circuits)
    for name, base in study.base_models.items():
        _require(
            is_folder(base.source) or re.fullmatch(r"[\w.-]+(/[\w.-]+)?", base.source),
            f"'base_models.{name}.source' is neither owner/name nor a folder; start a folder "
            "with '/', './' or '~'.",
        )
    _require(
        study.run.circuits in study.circuits,
        f"'run.circuits' is '{study.run.circuits}'; choose from {', '.join(study.circuits)}.",
    )
    _require(
        study.run.base in study.base_models,
        f"'run.base' is '{study.run.base}'; choose from {', '.join(study.base_models)}.",
    )
    for experiment, cells in all_cells(study).items():
        for cell in cells:
            _check_cell(study, f"experiments.{experiment}", cell)
