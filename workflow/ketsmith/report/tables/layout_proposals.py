"""Layouts from the stepwise generator against random ones."""

import pandas as pd

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.files import Json
from ketsmith.report.comparing import BOOTSTRAP, interval_columns, interval_text
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, number

TITLE = "Does the stepwise generator help the search?"
CAPTION = (
    "The fewest CNOTs of an exact circuit found in equal time, from layouts that the stepwise "
    "generator proposes and from random ones."
)


def tabulate(measurements: list[tuple[Json, pd.DataFrame]]) -> Table:
    note = (
        "The time includes the generator's rollouts, but not its training. As it is read from "
        "a clock, reruns differ a little."
    )
    table = Table([], [], [f"{note} {BOOTSTRAP}"])
    for labels, counts in some(measurements):
        counts = counts.set_index("target_id")
        difference = bootstrap(counts["stepwise"] - counts["random"])
        winner = (
            "stepwise" if difference.high < 0 else "random" if difference.low > 0 else "neither"
        )
        means = {f"{source}_cx": counts[source].mean() for source in ("random", "stepwise")}
        measured = means | interval_columns("difference", difference) | {"winner": winner}
        table.data.append(labels | {"targets": len(counts)} | measured)
        table.shown.append(
            {
                "Targets": f"{len(counts)} {labels['target_set']}",
                "Qubits": str(labels["qubits"]),
                "Seconds": f"{labels['seconds']:g}",
                "CNOTs, random layouts": number(means["random_cx"], 2),
                "CNOTs, proposed": number(means["stepwise_cx"], 2),
                "Difference": interval_text(difference, signed=True),
                "Better": winner,
            }
        )
    return table
