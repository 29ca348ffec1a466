"""The headline figures of the lecture's algorithms, but for the classifiers' accuracy."""

from ketsmith.applications.summary import over_seeds, rows_of
from ketsmith.files import Json
from ketsmith.report.results import some
from ketsmith.report.tabulating import MISSING, Table

TITLE = "The lecture's algorithms"
CAPTION = "How closely each algorithm meets an independent answer."
SHOWN = [
    "gradient_error",
    "error_exponent",
    "energy_error",
    "variance_exponent",
    "solution_fidelity",
    "same_labels",
]


def tabulate(records: list[Json]) -> Table:
    rows = over_seeds(rows_of(records))
    rows = rows[rows["metric"].isin(SHOWN) & (rows["application"] != "warm-start")]
    shown = [
        {
            "Application": row.application,
            "Setting": row.setting,
            "Metric": row.metric.replace("_", " "),
            "Mean": f"{row.value:.5g}",
            "Range over seeds": f"{row.lowest:.5g} to {row.highest:.5g} ({row.seeds})"
            if row.seeds > 1
            else MISSING,
        }
        for row in rows.itertuples()
    ]
    return Table(rows.to_dict("records"), some(shown), ["applications.csv holds these and more."])
