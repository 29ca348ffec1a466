"""The numbers that the thesis reports. They are shown for comparison and never computed with."""

from functools import cache
from pathlib import Path

import pandas as pd

MODEL = "Llama-3-8B"


@cache
def _all() -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_name("published.csv"), dtype={"qubits": "Int64"})
    return table.fillna({"language": "", "setting": ""})


def published(item: str, **labels: object) -> pd.DataFrame:
    rows = _all()[_all()["item"] == item]
    for column, value in labels.items():
        rows = rows[(rows[column] == value).fillna(False)]
    return rows


def published_value(item: str, **labels: object) -> float:
    """The one matching value, or NaN if the thesis has none."""
    rows = published(item, **labels)
    return float(rows["value"].item()) if len(rows) else float("nan")
