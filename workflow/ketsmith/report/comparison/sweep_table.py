"""Fidelity along one swept setting."""

from ketsmith.report.comparing import UNSEEN, curves_of, notes_for
from ketsmith.report.pairing import UNPAIRED, paired, verdict
from ketsmith.report.results import Result
from ketsmith.report.tabulating import (
    Table,
    cnot_cells,
    fidelities,
    identity,
    interval_columns,
    interval_text,
    single_seeds,
)

TITLE = "The sweep of {setting}"
CAPTION = "The numbers for each value of {setting}, with its paired difference from the first."
PAIRED = "Each value is paired with the first of its generator, on the targets that both have."


def tabulate(results: list[Result], setting: str) -> Table:
    curves = curves_of(results, setting)
    drawn = [result for _, curve in curves for result in curve]
    table = Table([], [], [*notes_for(drawn), PAIRED, UNSEEN], drawn=drawn)
    for name, curve in curves:
        for result in curve:
            measured, cells = fidelities(result, result.draws)
            valid = result.draws["valid"].mean()
            facts = result.pick(setting) | {"targets": result.target_count, "valid": valid}
            cnots = result.draws[["best_cx", "avg_cx"]].mean().to_dict()
            shown = {
                "Generator": name,
                "Targets": f"{result.target_count} {result.target_set}, {result.qubits} qubits",
                setting: str(getattr(result, setting)),
                **cells,
                **cnot_cells(cnots),
                "Valid": f"{valid:.1%}",
            }
            change = UNPAIRED
            if result is not curve[0] and (met := paired(result, curve[0], "avg_fidelity")).targets:
                change = met.difference
                facts |= {"avg_verdict": verdict("avg_fidelity", change)}
                shown["Average less the first's"] = interval_text(change, True)
            facts |= interval_columns("avg_difference", change)
            if result.seeds:
                shown["Best, by seed"] = single_seeds(result, "max_fidelity")
            table.add(identity(result) | facts | measured | cnots, shown)
    return table
