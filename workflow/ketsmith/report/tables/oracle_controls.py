"""The oracle recipe's seeds and controls."""

from ketsmith.evaluation.statistics import over_seeds
from ketsmith.report.comparing import (
    UNSEEN,
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
    notes_for,
)
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import Table, number

TITLE = "Seeds and controls of the oracle recipe"
CAPTION = "The oracle recipe, and the same with one of its parts taken back."


def tabulate(results: list[Result]) -> Table:
    table = Table(
        [],
        [],
        [
            *notes_for(pooled(results)),
            "Each difference is paired with the first row on its targets.",
            UNSEEN,
        ],
    )
    for target_set, qubits, group in by_group(some(unseen(results))):
        for result in [*group, *(result for result in pooled(group) if result.seeds)]:
            best, average = (result.interval(m) for m in ("max_fidelity", "avg_fidelity"))
            own, first = (each.by_seed("avg_fidelity") for each in (result, group[0]))
            change = over_seeds(own, first).within(-1, 1)
            intervals = {"max_fidelity": best, "avg_fidelity": average, "avg_difference": change}
            row = identity(result) | {"control": result.control, "targets": result.target_count}
            for name, interval in intervals.items():
                row |= interval_columns(name, interval)
            table.data.append(row | result.draws[["valid", "best_cx"]].mean().to_dict())
            table.shown.append(
                {
                    "Run": method_of(result, group) + (", all seeds" if result.seeds else ""),
                    "Targets": f"{result.target_count} {target_set}, {qubits} qubits",
                    "Best": interval_text(best),
                    "Average": interval_text(average),
                    "Difference in the average": interval_text(change, signed=True),
                    "CNOTs": number(result.draws["best_cx"].mean(), 2),
                }
            )
    return table
