"""The oracle recipe's seeds and controls."""

from ketsmith.evaluation.statistics import bootstrap, paired_differences
from ketsmith.report.comparing import (
    BOOTSTRAP,
    UNSEEN,
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
)
from ketsmith.report.results import Result, some, unseen
from ketsmith.report.tabulating import Table, number

TITLE = "Seeds and controls of the oracle recipe"
CAPTION = "The oracle recipe, and the same with one of its parts taken back."


def tabulate(results: list[Result]) -> Table:
    table = Table(
        [],
        [],
        [f"{BOOTSTRAP} Each difference is paired with the first row on its targets.", UNSEEN],
    )
    for (target_set, qubits), group in by_group(some(unseen(results))).items():
        for result in group:
            best, average = (bootstrap(result.draws[m]) for m in ("max_fidelity", "avg_fidelity"))
            change = bootstrap(
                paired_differences(*(r.draws["avg_fidelity"] for r in (result, group[0])))
            )
            intervals = {"max_fidelity": best, "avg_fidelity": average, "avg_difference": change}
            row = identity(result) | {"control": result.control, "targets": result.target_count}
            for name, interval in intervals.items():
                row |= interval_columns(name, interval)
            table.data.append(row | result.draws[["valid", "best_cx"]].mean().to_dict())
            table.shown.append(
                {
                    "Run": method_of(result, group),
                    "Targets": f"{result.target_count} {target_set}, {qubits} qubits",
                    "Best": interval_text(best),
                    "Average": interval_text(average),
                    "Difference in the average": interval_text(change, signed=True),
                    "CNOTs": number(result.draws["best_cx"].mean(), 2),
                }
            )
    return table
