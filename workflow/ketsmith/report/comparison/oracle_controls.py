"""The seeds and controls of ketsmith's recipes."""

from collections import defaultdict

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.comparing import UNSEEN, by_group, intervals_note, method_of
from ketsmith.report.pairing import Paired, differences, paired
from ketsmith.report.prose import amount, counted, listed, set_name, size_of, spoken, with_interval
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
from ketsmith.report.verdicts import verdict

TITLE = "Seeds and controls of the recipes"
CAPTION = "Each recipe as it is, and then as a control: the same with one of its parts taken back."
PAIRED = "A control is paired with the plain run of its own recipe, on the targets that both have."
UNPAIRED = Interval(*[float("nan")] * 3)
CONTROLS = {
    "random-circuits": "With random circuits as its answers",
    "base-tokenizer": "With the base tokenizer",
    "real-imaginary": "With real and imaginary parts in the prompt",
    "no-pretraining": "With no pretraining",
}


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


def _effect(control: Result, plain: Result, compared: Paired) -> str:
    change, targets = compared.difference, counted([compared.targets], "target")
    how = {
        1: f"it rises by {size_of(change)}",
        -1: f"it falls by {size_of(change)}",
        0: f"it shows no clear change over {targets}, at {with_interval(change)}",
    }[change.sign]
    own = ["prompt", "tokens"] + ["dataset"] * (control.size == plain.size)  # a control's to alter
    also = differences(control, plain, but=own)
    besides = f", but that run also differs in {listed(also)}" if also else ""
    return f"{CONTROLS.get(str(control.control), f'With {control.control}')}, {how}{besides}."


def _finding(plain: Result, controls: list[tuple[Result, Paired]]) -> str:
    seeds = counted(sorted({len(control.seeds) or 1 for control, _ in controls}), "seed", "or")
    average = amount(plain.draws["avg_fidelity"].mean())
    worse = sum(compared.difference.sign < 0 for _, compared in controls)
    return " ".join(
        [
            f"On {counted([plain.qubits], 'qubit')}, {spoken(plain)} does clearly worse under "
            f"{worse} of {counted([len(controls)], 'control')}.",
            f"On {set_name(plain)} targets, one sample averages a fidelity of {average}.",
            *(_effect(control, plain, compared) for control, compared in controls),
            f"Each control was trained with {seeds}.",
        ]
    )


def tabulate(results: list[Result]) -> Table:
    results = some(unseen(results))
    table = Table([], [], [intervals_note(pooled(results)), PAIRED, UNSEEN], drawn=results)
    findings = []
    for _, qubits, group in by_group(results):
        whole = pooled(group)
        rows = [*group, *(result for result in whole if result.seeds)]
        recipes, told = [result.recipe for result in group], defaultdict(list)
        for result in sorted(rows, key=lambda r: (recipes.index(r.recipe), is_control(r))):
            measured, cells = fidelities(result, result.draws)
            row = identity(result) | {"control": result.control, "targets": result.target_count}
            plain, change = plain_run(result, rows) if is_control(result) else None, None
            if plain:
                change = (compared := paired(result, plain, "avg_fidelity")).difference
                row |= {"against": plain.run, "avg_verdict": verdict("avg_fidelity", change)}
                if result in whole:
                    told[plain].append((result, compared))
            row |= measured | interval_columns("avg_difference", change or UNPAIRED)
            means = result.draws[["valid", "best_cx", "avg_cx"]].mean().to_dict()
            shown = {
                "Run": method_of(result, group) + (", all seeds" if result.seeds else ""),
                "Targets": f"{result.target_count} {set_name(result)}, {qubits} qubits",
                **cells,
                "Average less the plain run's": interval_text(change, True) if change else MISSING,
            }
            table.add(row | means, shown | cnot_cells(means))
        findings += [_finding(plain, controls) for plain, controls in told.items()]
    return table._replace(findings=findings)
