"""`prepare` against Qiskit's StatePreparation."""

import pandas as pd

from ketsmith.evaluation.statistics import bootstrap
from ketsmith.files import Json
from ketsmith.report.comparing import BOOTSTRAP
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, interval_columns, interval_text, number

TITLE = "ketsmith prepare against Qiskit"
CAPTION = "Exact preparation by ketsmith prepare and by Qiskit's StatePreparation."


def tabulate(measurements: list[tuple[Json, pd.DataFrame]]) -> Table:
    note = "Qiskit's circuit is transpiled to U and CX at level 3. Validation states are unrounded."
    table = Table([], [], [f"{note} {BOOTSTRAP}"])
    for labels, circuits in some(measurements):
        exact = circuits[circuits["asked"] == 1].set_index("target_id")
        theirs, ours = (exact[exact["method"] == method] for method in ("qiskit", "ketsmith"))
        saved = bootstrap(theirs["cx"] - ours["cx"])
        row = labels | {"targets": len(ours), "worst_infidelity": 1 - ours["fidelity"].min()}
        for name, part in ("qiskit", theirs), ("ketsmith", ours):
            row |= part[["cx", "depth", "seconds"]].mean().add_prefix(f"{name}_").to_dict()
        shown = {
            "Targets": f"{len(ours)} {labels['target_set']}",
            "Qubits": str(labels["qubits"]),
            "Qiskit's CNOTs": number(row["qiskit_cx"], 2),
            "ketsmith's": number(row["ketsmith_cx"], 2),
            "Saved": interval_text(saved),
            "Qiskit's seconds": f"{row['qiskit_seconds']:.2g}",
            "ketsmith's seconds": f"{row['ketsmith_seconds']:.2g}",
            "Worst infidelity": f"{row['worst_infidelity']:.0e}",
        }
        table.add(row | interval_columns("cx_saved", saved), shown)
    return table
