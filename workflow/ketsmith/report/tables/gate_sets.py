"""Table 3.7."""

from collections import defaultdict

import numpy as np

from ketsmith.files import Json
from ketsmith.report.published import published_value
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, number, plus_minus

TITLE = "Expressibility of gate sets"
CAPTION = (
    "KL divergence from Haar-random states, averaged over qubit counts. Lower is more expressive."
)
PUBLISHED_AS = {
    "thesis": ("table 3.7", "thesis"),
    "furrutter": ("table 3.7", "furrutter"),
    "selig": ("table 3.7", "selig"),
    "discarded": ("section 2.2.1", "first gate set"),
}


def tabulate(measured: list[tuple[Json, Json]]) -> Table:
    families = defaultdict(list)
    for labels, values in measured:
        families[labels["circuits"]].append(labels | values)
    table = Table([], [], [])
    for name, members in some(list(families.items())):
        item, setting = PUBLISHED_AS.get(members[0]["gate_set_like"], ("", ""))
        row = {
            "circuits": name,
            "gates": " ".join(members[0]["gates"]),
            "hadamard_layer": members[0]["hadamard_layer"],
            "qubits": " ".join(str(member["qubits"]) for member in members),
            "records": " ".join(str(member["records"]) for member in members),
            "bins": len(members[0]["counts"]),
            "expressibility": np.mean([member["value"] for member in members]),
            "standard_error": np.linalg.norm([m["standard_error"] for m in members]) / len(members),
            "pairwise": np.mean([member["pairwise"] for member in members]),
            "published_expressibility": published_value(item, setting=setting),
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
                "Published": number(row["published_expressibility"]),
                "Pairwise form": number(row["pairwise"]),
            }
        )
    table.notes.append(
        f"Measured with {table.data[0]['bins']} bins over each dataset's unique records; ± is a "
        "bootstrap standard error. The thesis states neither its bins nor whether it counted a "
        "repeated state again, and the value depends strongly on both."
    )
    return table
