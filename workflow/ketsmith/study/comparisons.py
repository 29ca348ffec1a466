"""What the report sets side by side: pairs of generators, and the values of a swept setting."""

from contextlib import suppress
from itertools import permutations
from typing import Any

from ketsmith.config_values import Selector
from ketsmith.errors import KetsmithError
from ketsmith.evaluation.labels import Labels
from ketsmith.generators.registry import generator_named
from ketsmith.recipes.registry import RECIPES, THESIS_RECIPE
from ketsmith.study.catalog import Catalog
from ketsmith.study.cells import OF_SOME_RUNS, cells_of_line, teacher_of
from ketsmith.study.names import run_name
from ketsmith.study.schema import Cell
from ketsmith.study.tuning import before_reward
from ketsmith.variant import THESIS_TASK

# The thesis's experiments have items of their own for these.
ALSO_SWEPT = ("rank", "alpha", "size", "samples", "decoding")


def _same(written: Any, label: Any) -> bool:
    if label is None or written is None:
        return label is written
    with suppress(TypeError, ValueError):
        return float(written) == float(label)
    return str(written).lower() == str(label).lower()


def _selects(selector: Selector, labels: Labels) -> bool:
    if isinstance(selector, str):
        return any(_same(selector, word) for word in (labels.generator, labels.recipe, labels.base))
    return all(_same(value, getattr(labels, key, None)) for key, value in selector.items())


def _by_default(one: Labels, other: Labels) -> bool:
    earlier = other.recipe in (THESIS_RECIPE, *(RECIPES[one.recipe].rivals if one.recipe else ()))
    reference = generator_named(other.generator).role == "reference" or earlier
    # The thesis's own question is whether its model does better than luck.
    reference |= generator_named(other.generator).role == "floor" and one.look.published
    contends = generator_named(one.generator).role == "contender" and one.task == THESIS_TASK
    return contends and reference


def pairs_of(study: Catalog) -> list[tuple[str, str]]:
    """The keys of the compared results whose differences are reported."""
    compared = list(map(study.labels, study.experiments["comparison"]))
    meeting = [
        (one, other)
        for one, other in permutations(compared, 2)
        if one.targets_key == other.targets_key
        and one.target_set != "named"
        and one.but_for("seed") != other.but_for("seed")
    ]
    chosen = [] if study.config.report.pairs else [pair for pair in meeting if _by_default(*pair)]
    if not study.config.report.pairs:
        taught = {(run_name(c), run_name(t)) for c, own in pupils_of(study) for t in own}
        chosen += [(one, other) for one, other in meeting if (one.run, other.run) in taught]
    for first, second in study.config.report.pairs:
        if any(isinstance(side, dict) and {"seed", "run"} & set(side) for side in (first, second)):
            raise KetsmithError(
                "'report.pairs' cannot choose a 'seed' or a 'run', because seeds are pooled; name "
                "the generator by its other settings."
            )
        found = [(a, b) for a, b in meeting if _selects(first, a) and _selects(second, b)]
        if not found:
            raise KetsmithError(
                f"'report.pairs' pairs {first} with {second}, but no two runs of "
                "'experiments.comparison' on the same targets are those; check the names."
            )
        chosen += found
    return list(dict.fromkeys((one.key, other.key) for one, other in chosen))


def _every_cell(study: Catalog) -> list[Cell]:
    return [cell for cells in study.experiments.values() for cell in cells]


def pupils_of(study: Catalog) -> list[tuple[Cell, list[Cell]]]:
    """Each taught cell with its teacher's on the same targets, if the study has one."""

    def teachers(pupil: Cell) -> list[Cell]:
        own = teacher_of(study.config, pupil)
        answered = study.cells(run_name(own), own.target_set) if run_name(own) in study.runs else []
        return [own] if own in answered else answered[:1]

    return [(cell, teachers(cell)) for cell in _every_cell(study) if cell.taught]


def reinforced_of(study: Catalog) -> list[tuple[Cell, Cell]]:
    return [(cell, before_reward(cell)) for cell in _every_cell(study) if cell.reinforce]


def sweeps_of(study: Catalog) -> dict[str, list[Cell]]:
    """For each setting of which some line lists several values, that line's cells."""
    sweeps: dict[str, list[Cell]] = {}
    for experiment, lines in study.config.experiments:
        names = [
            *study.tunable,
            *OF_SOME_RUNS,
            *(ALSO_SWEPT if experiment in ("extra", "comparison") else ()),
        ]
        for line in lines:
            for name in (name for name in names if len(getattr(line, name)) > 1):
                cells = cells_of_line(study.config, experiment, line)
                sweeps.setdefault(name, []).extend(
                    cell for cell in cells if getattr(study.labels(cell), name) is not None
                )
    return sweeps
