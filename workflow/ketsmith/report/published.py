"""The numbers that the thesis reports. They are shown for comparison and never computed with."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from ketsmith.evaluation.labels import Labels

MODEL = "Llama-3-8B"
SAMPLES = 50  # for each target, unless an item says otherwise
LLAMA = "llama3-8b-instruct"  # as a base model's `published_as` names it


@cache
def _all() -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_name("published.csv"), dtype={"qubits": "Int64"})
    return table.fillna({"language": "", "setting": ""})


def published(item: str, **labels: object) -> pd.DataFrame:
    rows = _all()[_all()["item"] == item]
    for column, value in labels.items():
        rows = rows[(rows[column] == value).fillna(False)]
    return rows


def is_like_published(cell: Labels, samples: int | None = SAMPLES) -> bool:
    """Whether it has the thesis's circuits and kind of targets, and so many samples."""
    return cell.drawn_like == "thesis" and samples in (None, cell.samples)


def worth_showing(cells: Sequence[Labels], samples: int | None = SAMPLES) -> bool:
    """Published numbers stand alone, or beside a like setting, but never among unlike ones only."""
    return not cells or any(is_like_published(cell, samples) for cell in cells)


def published_value(item: str, **labels: object) -> float:
    """The one matching value, or NaN if the thesis has none."""
    rows = published(item, **labels)
    return float(rows["value"].item()) if len(rows) else float("nan")


def main_table(qubits: int) -> str:
    """The item that sets the model against random circuits on so many qubits."""
    return "table 3.4" if qubits == 2 else "table 3.5"


def headline(qubits: int, metric: str, setting: str = "model") -> float:
    """From the main table, in the language whose best of 50 is higher."""
    rows = published(main_table(qubits), qubits=qubits, setting=setting)
    values = rows.set_index(["metric", "language"])["value"]
    return float(values[metric, values["max_fidelity"].idxmax()])
