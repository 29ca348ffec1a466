"""Every compared generator, with the cost of its circuits."""

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.report.comparing import (
    BOOTSTRAP,
    SIMULATOR,
    by_group,
    identity,
    interval_columns,
    interval_text,
    method_of,
)
from ketsmith.report.results import Result, some
from ketsmith.report.tabulating import Table, number

TITLE = "Generators and what their circuits cost"
CAPTION = "Every compared generator on every target set."
MEANS = [
    "avg_fidelity",
    "max_prefix_fidelity",
    "best_cx",
    "best_gates",
    "seconds",
    "simulator_calls",
    "within_rules",
]


def tabulate(results: list[Result]) -> Table:
    notes = [
        f"{BOOTSTRAP} CNOTs and gates are those of each target's best circuit; seconds and "
        "simulator calls are for all its samples. Targets that were among a generator's training "
        "states or prompts have a row of their own, marked seen.",
        f"{SIMULATOR} Best prefix gives it that help: each sample is cut where it comes closest.",
        "A generator is flagged with the share of its valid samples that use other gates, or "
        "more, than "
        "the dataset's circuits may.",
    ]
    table = Table([], [], notes)
    for (target_set, qubits), group in by_group(some(results)).items():
        for result in group:
            for seen, draws in result.draws.groupby(result.draws["seen"] > 0):
                best, means = bootstrap(draws["max_fidelity"]), draws[MEANS].mean()
                targets = draws.index.get_level_values("target_id").nunique()
                measured = interval_columns("max_fidelity", best) | means.to_dict()
                table.data.append(identity(result) | {"seen": seen, "targets": targets} | measured)
                outside = 1 - means["within_rules"]
                flag = f" (flagged: {outside:.1%} outside the rules)" if outside > 0 else ""
                table.shown.append(
                    {
                        "Generator": method_of(result, group) + flag,
                        "Qubits": str(qubits),
                        "Targets": f"{targets} {target_set}" + (", seen" if seen else ""),
                        "Best": interval_text(best),
                        "Average": number(means["avg_fidelity"]),
                        "Best prefix": number(means["max_prefix_fidelity"]),
                        "CNOTs": number(means["best_cx"], 2),
                        "Gates": number(means["best_gates"], 1),
                        "Seconds": f"{means['seconds']:.2g}",
                        "Calls": number(means["simulator_calls"], 0),
                    }
                )
    return table
