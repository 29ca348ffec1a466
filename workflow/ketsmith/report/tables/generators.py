"""Every compared generator, with the cost of its circuits."""

import pandas as pd

from ketsmith.report.comparing import (
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
    notes_for,
    single_seeds,
)
from ketsmith.report.results import Result, pooled, some
from ketsmith.report.tabulating import Table, number

TITLE = "Generators and what their circuits cost"
CAPTION = "Every compared generator on every target set."
MEANS = [
    "avg_fidelity",
    "max_prefix_fidelity",
    "best_cx",
    "best_two_qubit_depth",
    "best_gates",
    "seconds",
    "simulator_calls",
    "within_rules",
]


def flag(result: Result, draws: pd.DataFrame) -> str:
    if not (outside := 1 - draws["within_rules"].mean()) > 0:
        return ""
    reasons = result.scores["broken_rules"].dropna().unique()
    broken = sorted({rule for reason in reasons for rule in reason.split(", ") if rule})
    return (
        f" (flagged: {outside:.1%} outside the rules{' on ' if broken else ''}{', '.join(broken)})"
    )


def tabulate(results: list[Result]) -> Table:
    results = some(pooled(results))
    notes = [
        *notes_for(results),
        "CNOTs, two-qubit depth and gates are those of each target's best circuit; seconds and "
        "simulator calls are for all its samples. Targets that were among a generator's training "
        "states or prompts have a row of their own, marked seen.",
        "Best prefix gives a simulator's help to a generator without one: each sample is cut where "
        "it comes closest.",
        "A generator is flagged with the share of its valid samples that use other gates or other "
        "pairs of qubits, or more gates, than the dataset's circuits may.",
    ]
    table = Table([], [], notes)
    for target_set, qubits, group in by_group(results):
        for result in group:
            for seen, draws in result.draws.groupby(result.draws["seen"] > 0):
                best, means = result.interval(draws["max_fidelity"]), draws[MEANS].mean()
                targets = draws.index.get_level_values("target_id").nunique()
                measured = interval_columns("max_fidelity", best) | means.to_dict()
                table.data.append(identity(result) | {"seen": seen, "targets": targets} | measured)
                shown = {
                    "Generator": method_of(result, results) + flag(result, draws),
                    "Qubits": str(qubits),
                    "Targets": f"{targets} {target_set}" + (", seen" if seen else ""),
                    "Best": interval_text(best),
                    "Average": number(means["avg_fidelity"]),
                    "Best prefix": number(means["max_prefix_fidelity"]),
                    "CNOTs": number(means["best_cx"], 2),
                    "Depth": number(means["best_two_qubit_depth"], 2),
                    "Gates": number(means["best_gates"], 1),
                    "Seconds": f"{means['seconds']:.2g}",
                    "Calls": number(means["simulator_calls"], 0),
                }
                if result.seeds:
                    shown["Best, by seed"] = single_seeds(result, draws["max_fidelity"])
                table.shown.append(shown)
    return table
