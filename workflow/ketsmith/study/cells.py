"""Experiments, spelt out as cells."""

from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ketsmith.config_values import for_qubits
from ketsmith.data.random_circuits import Family
from ketsmith.generators.registry import generator_named
from ketsmith.llm.settings import Wording
from ketsmith.quantum.named_states import named_states
from ketsmith.states.files import read_states_file
from ketsmith.study.schema import TUNABLE, Cell, Circuits, Study
from ketsmith.study.tuning import study_settings
from ketsmith.synthesis.coupling import read_coupling

BUILT_IN_SETS = ("validation", "haar", "named")


@cache
def widths(path: str) -> list[int]:
    return [len(state) for state in read_states_file(Path(path).expanduser())]


def set_size(study: Study, target_set: str, qubits: int) -> int:
    if target_set == "named":
        return len(named_states(qubits))
    if target_set in study.target_sets:
        return widths(study.target_sets[target_set].file).count(2**qubits)
    return study.sampling.targets


def outside_file(study: Study, generator: str, targets: str) -> Path:
    return Path(study.outside[generator].folder).expanduser() / f"{targets}.parquet"


def targets_name(circuits: str, qubits: int, target_set: str) -> str:
    return (
        f"{circuits}-{qubits}q-validation"
        if target_set == "validation"
        else f"{target_set}-{qubits}q"
    )


def _cell(study: Study, chosen: dict[str, Any]) -> Cell | None:
    values = dict(study.run) | study.sampling.model_dump(include={"samples", "repeats"}) | chosen
    changed = {name: values.pop(name) for name in chosen.keys() & TUNABLE}
    deterministic = values["generator"] == "llm" and values["decoding"] in ("greedy", "beam")
    if deterministic or generator_named(values["generator"]).one_circuit:
        values |= {"samples": 1, "repeats": 1}
    available = set_size(study, values["target_set"], values["qubits"])
    values.setdefault("targets", available)
    if values["target_set"] not in ("validation", "haar"):
        values["targets"] = min(values["targets"], available)
    if not available:
        return None
    # A setting that changes nothing must not make another run of the same.
    usual = study_settings(study, cell := Cell(**values))
    tuned = {name: changed[name] for name in sorted(changed.keys() & usual)}
    return cell.model_copy(update={"tuned": {k: v for k, v in tuned.items() if v != usual[k]}})


def _outside_cells(study: Study, compared: list[Cell]) -> list[dict[str, Any]]:
    """Each outside generator joins for the target sets that it names, or else has a file for."""
    circuits, rows = study.run.circuits, []
    for name, outside in sorted(study.outside.items()):
        sizes = outside.qubits or sorted({c.qubits for c in compared}) or [study.run.qubits]
        pairs = list(product(sizes, outside.target_sets))
        if not outside.target_sets:
            sets = (*BUILT_IN_SETS, *sorted(study.target_sets))
            pairs = [
                (qubits, target_set)
                for qubits, target_set in product(sorted(study.circuits[circuits].qubits), sets)
                if outside_file(study, name, targets_name(circuits, qubits, target_set)).exists()
            ]
        amounts = outside.model_dump(include={"targets", "samples", "repeats"}, exclude_none=True)
        rows += [amounts | {"generator": name, "qubits": n, "target_set": s} for n, s in pairs]
    return rows


def cells_of_line(study: Study, experiment: str, line: Any) -> list[Cell]:
    choices = {name: values for name, values in line if values}
    if experiment == "comparison":
        choices.setdefault("target_set", [*BUILT_IN_SETS, *sorted(study.target_sets)])
    rows = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [cell for row in rows if (cell := _cell(study, row))]


def cells_of(study: Study, experiment: str) -> list[Cell]:
    lines = getattr(study.experiments, experiment)
    cells = [cell for line in lines for cell in cells_of_line(study, experiment, line)]
    if experiment == "comparison":
        cells += filter(None, (_cell(study, row) for row in _outside_cells(study, cells)))
    return list({cell.model_dump_json(): cell for cell in cells}.values())


def all_cells(study: Study) -> dict[str, list[Cell]]:
    return {experiment: cells_of(study, experiment) for experiment, _ in study.experiments}


def coupling_of(circuits: Circuits, qubits: int) -> list[tuple[int, int]] | None:
    """Pairs that are written out serve a family's fewer qubits too, as far as those reach."""
    if circuits.coupling is None:
        return None
    named = str(circuits.coupling).strip().lower() in ("line", "ring")
    edges = read_coupling(circuits.coupling, qubits if named else max(circuits.qubits))
    return [edge for edge in edges if max(edge) < qubits]


def family_of(circuits: Circuits, qubits: int) -> Family:
    """Sets are sorted, so that reordering them makes nothing stale."""
    scale = qubits if circuits.lengths_per_qubit else 1
    return Family(
        qubits,
        sorted(circuits.gates),
        sorted(circuits.angles),
        [scale * k for k in range(circuits.lengths[0], circuits.lengths[1] + 1)],
        circuits.hadamard_layer,
        circuits.gate_subsets,
        coupling_of(circuits, qubits),
    )


def size_of(cell: Cell) -> int | str:
    return for_qubits(cell.size, cell.qubits)


def alpha_of(cell: Cell) -> int:
    return cell.alpha or 4 * cell.rank


def learns_from_oracle(cell: Cell) -> bool:
    return cell.generator == "llm" and cell.recipe == "oracle" and cell.control != "random-circuits"


def learns_from_simulator(cell: Cell) -> bool:
    return cell.generator == "llm" and cell.recipe == "fidelity"


def wording_of(cell: Cell) -> Wording:
    if not cell.has_own_wording:
        return Wording(cell.language, cell.prompt, cell.tokens)
    prompt, tokens = ("compact", "oracle") if cell.recipe == "oracle" else ("pauli", "tree")
    return Wording(
        cell.language,
        "cartesian" if cell.control == "real-imaginary" else prompt,
        "base" if cell.control == "base-tokenizer" else tokens,
        cut_head=True,
    )
