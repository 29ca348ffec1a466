"""Warm against cold starts of VQE."""

import pandas as pd

from ketsmith.applications.summary import rows_of
from ketsmith.files import Json
from ketsmith.report.tabulating import MISSING, Table

TITLE = "Warm starts of VQE"
CAPTION = "What it saves to begin from a prepared approximation of the ground state."


def _quartiles(values: pd.Series) -> str:
    low, median, high = values.quantile([0.25, 0.5, 0.75])
    return f"{median:,.0f} [{low:,.0f}, {high:,.0f}]" if len(values) else MISSING


def tabulate(record: Json) -> Table:
    note = (
        "Converged: within 1e-3 of the exact energy, by gradient descent. Evaluations and CNOTs "
        "run are the median and quartiles of the seeds that converged."
    )
    table = Table([], [], [note])
    for setting, rows in rows_of([record]).groupby("setting", sort=False):
        seeds = rows.pivot(index="seed", columns="metric", values="value")
        done = seeds[seeds["converged"] > 0]
        total = done["evaluations"] * done["cx"]
        medians = {"evaluations": done["evaluations"].median(), "cx_run": total.median()}
        most = seeds["cx"].max()
        data = {"start": setting, "seeds": len(seeds), "converged": len(done), "cx": most}
        shown = {
            "Start": setting,
            "Converged": f"{len(done)} of {len(seeds)}",
            "Circuit evaluations": _quartiles(done["evaluations"]),
            "CNOTs in the circuit": f"{most:.0f}",
            "CNOTs run": _quartiles(total),
        }
        table.add(data | medians, shown)
    return table
