"""Table 3.6."""

from datetime import timedelta

from ketsmith.evaluation.labels import Labels
from ketsmith.files import Json
from ketsmith.report.published import MODEL, published, published_value, worth_showing
from ketsmith.report.results import LANGUAGES
from ketsmith.report.tabulating import Table, number

TITLE = "Training time"
CAPTION = "Wall-clock time of the training steps and evaluations, summed over resumes."


def tabulate(models: list[tuple[Labels, Json]]) -> Table:
    note = f"Published times are for {MODEL} on one A100, or two for 4 qubits."
    table = Table([], [], [note])
    shown_too = worth_showing([labels for labels, _ in models], samples=None)
    published_qubits = published("table 3.6")["qubits"] if shown_too else []
    for qubits in sorted({*published_qubits, *(m.qubits for m, _ in models)}):
        days = published_value("table 3.6", qubits=qubits) if shown_too else float("nan")
        matching = [model for model in models if model[0].qubits == qubits]
        data = [{"status": "not run"}]
        shown = [
            dict.fromkeys(("Model", "Language", "Records", "Epochs", "Device"), "–")
            | {"Time": "not run"}
        ]
        if matching:
            data, shown = [], []
        for labels, manifest in matching:
            training = manifest["training"]
            data.append(
                {
                    "status": "measured",
                    **labels.pick("run", "model", "dataset", "language"),
                    **{key: training[key] for key in ("device", "processes", "resumes", "seconds")},
                    "training_days": training["seconds"] / 86400,
                }
            )
            shown.append(
                {
                    "Model": str(labels.base),
                    "Language": LANGUAGES[labels.language],
                    "Records": f"{training['records']:,}",
                    "Epochs": str(manifest["settings"]["epochs"]),
                    "Device": f"{training['processes']} × {training['device']}",
                    "Time": str(timedelta(seconds=round(training["seconds"]))),
                    "Days": f"{training['seconds'] / 86400:.2g}",
                }
            )
        table.data.extend(
            {"qubits": qubits, **row, "published_training_days": days} for row in data
        )
        table.shown.extend(
            {
                "Qubits": str(qubits),
                **row,
                "Days": row.get("Days", "–"),
                "Days, published": number(days, 2),
            }
            for row in shown
        )
    return table
