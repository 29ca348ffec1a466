"""Every compared generator, with the cost of its circuits."""

import pandas as pd

from ketsmith.report.comparing import (
    broken_rules,
    by_group,
    in_order,
    method_of,
    notes_for,
    share_outside,
)
from ketsmith.report.prose import set_name
from ketsmith.report.results import Result, count_targets, pooled, some
from ketsmith.report.tabulating import Table, cnot_cells, fidelities, identity, number, single_seeds

TITLE = "Generators and what their circuits cost"
CAPTION = "Every compared generator on every target set."
MEANS = [
    "max_prefix_fidelity",
    "best_cx",
    "best_two_qubit_depth",
    "best_gates",
    "seconds",
    "simulator_calls",
    "within_rules",
    "avg_cx",
]


def flag(result: Result, draws: pd.DataFrame) -> str:
    found = ["free angles"] if result.look.free_angles else []
    if outside := share_outside(draws):
        rules = " on " + ", ".join(broken) if (broken := broken_rules(result)) else ""
        found.insert(0, f"{outside:.1%} outside the rules{rules}")
    return f" (flagged: {'; '.join(found)})" if found else ""


def tabulate(results: list[Result]) -> Table:
    results = some(pooled(results))
    notes = [
        *notes_for(results),
        "Two-qubit depth and gates are those of each target's best circuit; seconds and "
        "simulator calls are for all its samples. Targets that were among a generator's training "
        "states or prompts have a row of their own, marked seen.",
        "Best prefix gives a simulator's help to a generator without one: each sample is cut where "
        "it comes closest.",
        "A generator is flagged with the share of its valid samples that use other gates or other "
        "pairs of qubits, or more gates, than the dataset's circuits may. One with free angles "
        "uses other angles than the dataset's few.",
    ]
    table = Table([], [], notes)
    for _, qubits, group in by_group(results):
        for result in in_order(group):
            for seen, draws in result.draws.groupby(result.draws["seen"] > 0):
                targets, means = count_targets(draws), draws[MEANS].mean()
                measured, cells = fidelities(result, draws)
                data = identity(result) | {"seen": seen, "targets": targets} | measured
                data |= means.to_dict() | {"free_angles": result.look.free_angles}
                calls = means["simulator_calls"]
                shown = {
                    "Generator": method_of(result, results) + flag(result, draws),
                    "Qubits": str(qubits),
                    "Targets": f"{targets} {set_name(result)}" + (", seen" if seen else ""),
                    **cells,
                    "Best prefix": number(means["max_prefix_fidelity"]),
                    **cnot_cells(means),
                    "Depth": number(means["best_two_qubit_depth"], 2),
                    "Gates": number(means["best_gates"], 1),
                    "Seconds": f"{means['seconds']:.2g}",
                    "Calls": "not counted" if pd.isna(calls) else f"{calls:,.0f}",
                }
                if result.seeds:
                    shown["Best, by seed"] = single_seeds(result, draws["max_fidelity"])
                table.add(data, shown)
    return table
