"""The seeds and controls of ketsmith's recipes."""

from ketsmith.report.comparing import UNSEEN, by_group, intervals_note, method_of
from ketsmith.report.pairing import UNPAIRED, differences, paired, verdict
from ketsmith.report.prose import listed, set_name
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import (
    MISSING,
    Table,
    cnot_cells,
    fidelities,
    identity,
    interval_columns,
    interval_text,
)

TITLE = "Seeds and controls of the recipes"
CAPTION = "Each recipe as it is, and then as a control: the same with one of its parts taken back."
PAIRED = "A control is paired with the plain run of its own recipe, on the targets that both have."


def is_control(result: Result) -> bool:
    return result.control not in (None, "none")


def plain_run(control: Result, rows: list[Result]) -> Result | None:
    """The likest one, and so of the same seed, or pooled as it is, if there is such a run."""
    same = ("recipe", "base")
    plain = [r for r in rows if not is_control(r) and r.pick(*same) == control.pick(*same)]
    names = control.columns()
    return min(
        plain, key=lambda r: sum(getattr(r, n) != getattr(control, n) for n in names), default=None
    )


def besides(control: Result, plain: Result) -> list[str]:
    """What else sets the two apart, and so could be the cause of a change."""
    own = ["prompt", "tokens"] + ["dataset"] * (control.size == plain.size)  # a control's to alter
    return differences(control, plain, but=own)


def tabulate(results: list[Result]) -> Table:
    results = some(unseen(results))
    table = Table([], [], [intervals_note(pooled(results)), PAIRED, UNSEEN], drawn=results)
    for _, qubits, group in by_group(results):
        rows = [*group, *(result for result in pooled(group) if result.seeds)]
        recipes = [result.recipe for result in group]
        for result in sorted(rows, key=lambda r: (recipes.index(r.recipe), is_control(r))):
            measured, cells = fidelities(result, result.draws)
            row = identity(result) | {"control": result.control, "targets": result.target_count}
            plain, change = plain_run(result, rows) if is_control(result) else None, None
            if plain:
                change = paired(result, plain, "avg_fidelity").difference
                row |= {"against": plain.run, "avg_verdict": verdict("avg_fidelity", change)}
            row |= measured | interval_columns("avg_difference", change or UNPAIRED)
            means = result.draws[["valid", "best_cx", "avg_cx"]].mean().to_dict()
            shown = {
                "Run": method_of(result, group) + (", all seeds" if result.seeds else ""),
                "Targets": f"{result.target_count} {set_name(result)}, {qubits} qubits",
                **cells,
                "Average less the plain run's": interval_text(change, True) if change else MISSING,
            }
            shown |= cnot_cells(means)
            if plain and (also := besides(result, plain)):
                shown["Also differs in"] = listed(also)
            table.add(row | means, shown)
    return table
