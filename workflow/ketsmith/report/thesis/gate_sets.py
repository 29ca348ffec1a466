"""Table 3.7."""

import numpy as np

from ketsmith.files import Json
from ketsmith.report.published import published_value
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, number, plus_minus
from ketsmith.report.thesis.gate_set_scan import PRINTED, bins_of, families_of, matches, scan_of

TITLE = "Expressibility of gate sets"
CAPTION = (
    "KL divergence from Haar-random states, averaged over qubit counts. Lower is more expressive."
)


def tabulate(measured: list[tuple[Json, Json]]) -> Table:
    table, scans = Table([], [], []), []
    for name, members in families_of(some(measured)).items():
        scans.append(scan := scan_of(members))
        printed, bins = PRINTED.get(members[0]["gate_set_like"]), scan.usual.bins
        published = published_value(printed.item, setting=printed.setting) if printed else np.nan
        repeated = [at["with_repeats"] for m in members for at in m["scan"] if at["bins"] == bins]
        row = {
            "circuits": name,
            "gates": " ".join(members[0]["gates"]),
            "hadamard_layer": members[0]["hadamard_layer"],
            "qubits": " ".join(str(member["qubits"]) for member in members),
            "records": " ".join(str(member["records"]) for member in members),
            "bins": bins,
            "expressibility": np.mean([member["value"] for member in members]),
            "standard_error": np.linalg.norm([m["standard_error"] for m in members]) / len(members),
            "pairwise": np.mean([member["pairwise"] for member in members]),
            "published_expressibility": published,
            "with_repeats": np.mean(repeated),
            "met_at_bins": " ".join(map(str, bins_of(scan.met, "value"))),
            "met_at_bins_with_repeats": " ".join(map(str, bins_of(scan.met, "with_repeats"))),
        }
        table.data.append(row)
        table.shown.append(
            {
                "Circuits": name,
                "Gates": row["gates"],
                "H layer": "yes" if row["hadamard_layer"] else "no",
                "Qubits": row["qubits"].replace(" ", ", "),
                "Records": row["records"].replace(" ", ", "),
                "Expressibility": plus_minus(row["expressibility"], row["standard_error"]),
                "With repeats": number(row["with_repeats"]),
                "Published": number(row["published_expressibility"]),
                "Pairwise form": number(row["pairwise"]),
            }
        )
    table.notes.append(
        f"Measured with {table.data[0]['bins']} bins over each dataset's unique records; ± is a "
        "bootstrap standard error. With repeats, circuits are drawn again and none is dropped. "
        "The pairwise form compares the states with each other, and not with the all-zero state."
    )
    return table._replace(findings=matches(scans))
