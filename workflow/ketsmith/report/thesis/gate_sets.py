"""Table 3.7: a gate set's expressibility under each way to count it, beside the published value.

The thesis states neither its bins nor whether it counted a repeated state again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ketsmith.evaluation.entangled import PRODUCT_BELOW
from ketsmith.files import Json
from ketsmith.report.prose import amount, counted, listed, ranges
from ketsmith.report.published import published_value
from ketsmith.report.results import grouped, some
from ketsmith.report.tabulating import Table, number, plus_minus

TITLE = "Expressibility of gate sets"
CAPTION = (
    "KL divergence from Haar-random states, averaged over qubit counts. Lower is more expressive. "
    "Beside it stands the states' mean entanglement, from 0 for product states to at most 1."
)
TOLERANCE = 0.1
WAYS = {"value": "with unique states", "with_repeats": "with repeats"}
FEWEST_RECORDS = 10_000  # to be asked for, since a small sample scores too high
MOST_RANGES = 3


class Printed(NamedTuple):
    """A gate set whose expressibility the thesis prints."""

    name: str
    item: str
    setting: str
    qubits: tuple[int, ...]


PRINTED = {
    "thesis": Printed("the thesis's gate set", "table 3.7", "thesis", (2, 3, 4)),
    "furrutter": Printed("Fürrutter's gate set", "table 3.7", "furrutter", (3,)),
    "selig": Printed("Selig's gate set", "table 3.7", "selig", (2, 3, 4, 5)),
    "discarded": Printed("the discarded gate set", "section 2.2.1", "first gate set", (2, 3, 4)),
}


class Setting(NamedTuple):
    bins: int
    way: str  # a key of WAYS


@dataclass(frozen=True)
class Scan:
    name: str  # in a sentence
    datasets: list[Json]  # their labels with their measurements
    published: float  # NaN, unless these datasets are like those behind a published value

    @property
    def values(self) -> pd.DataFrame:
        """By bins, with a column for each way. It is the mean over the datasets."""
        rows = [row for dataset in self.datasets for row in dataset["scan"]]
        return pd.DataFrame(rows).groupby("bins").mean()

    @property
    def usual(self) -> Setting:
        return Setting(len(self.datasets[0]["counts"]), "value")

    @property
    def met(self) -> set[Setting]:
        close = (self.values / self.published - 1).abs() <= TOLERANCE
        return {Setting(bins, way) for way in WAYS for bins in close.index[close[way]]}

    @property
    def comparable(self) -> bool:
        return pd.notna(self.published)


def families_of(measured: Sequence[tuple[Json, Json]]) -> dict[str, list[Json]]:
    return grouped((labels | values for labels, values in measured), itemgetter("circuits"))


def _as_printed(dataset: Json) -> bool:
    lengths = [dataset["qubits"] * k for k in range(1, 11)]
    lengths = list(range(2, 13)) if dataset["gate_set_like"] == "furrutter" else lengths
    return list(dataset["lengths"]) == lengths and dataset["asked"] >= FEWEST_RECORDS


def scan_of(family: list[Json]) -> Scan:
    """Over the qubit counts of the published value, if the family has them all."""
    if printed := PRINTED.get(family[0]["gate_set_like"]):
        alike = [each for each in family if each["qubits"] in printed.qubits and _as_printed(each)]
        if len(alike) == len(printed.qubits):
            return Scan(printed.name, alike, published_value(printed.item, setting=printed.setting))
    return Scan(family[0]["circuits"], family, float("nan"))


def bins_of(settings: set[Setting], way: str) -> list[int]:
    return sorted(setting.bins for setting in settings if setting.way == way)


def _bins_text(bins: list[int]) -> str:
    if len(parts := ranges(bins)) > MOST_RANGES:
        return f"{len(bins)} of the counts from {bins[0]} to {bins[-1]} bins"
    return f"{listed(parts)} bins"


def where(settings: set[Setting]) -> str:
    """Such as "with unique states at 18 to 20 bins, and never with repeats"."""
    if not settings:
        return "at no setting"
    found = {words: bins_of(settings, way) for way, words in WAYS.items()}
    met = [f"{words} at {_bins_text(bins)}" for words, bins in found.items() if bins]
    return ", and ".join(met + [f"never {words}" for words, bins in found.items() if not bins])


def criterion(scan: Scan) -> str:
    bins = scan.values.index
    return (
        f"We tried {len(bins)} counts of bins from {bins.min()} to {bins.max()}, each with unique "
        f"states and with repeats, and call a published value met if ours is within "
        f"{TOLERANCE:.0%} of it."
    )


def matches(scans: Sequence[Scan]) -> list[str]:
    """One paragraph on the settings that meet each published value, and any that meet all."""
    if not (scans := [scan for scan in scans if scan.comparable]):
        return []
    common, sentences = set.intersection(*(scan.met for scan in scans)), []
    if len(scans) > 1:
        every = f"all {len(scans)} published values of expressibility"
        sentences += [
            f"We meet {every} {where(common)}." if common else f"No setting meets {every}."
        ]
    sentences += [
        "The thesis does not say how it counted expressibility.",
        criterion(scans[0]),
        *(f"The {s.published:g} published for {s.name} is met {where(s.met)}." for s in scans),
    ]
    usual, matched = scans[0].usual, [scan.name for scan in scans if scan.usual in scan.met]
    if len(scans) == 1 or not common:
        ours = (
            f", such as ours for {listed(matched)} at {counted([usual.bins], 'bin')},"
            if matched
            else ""
        )
        sentences.append(f"A match at one setting{ours} may be chance.")
    return [" ".join(sentences)]


def haar_entanglement(qubits: int) -> float:
    """The mean of Meyer and Wallach's measure; see Scott and Caves, J. Phys. A 36, 9553 (2003)."""
    return (2**qubits - 2) / (2**qubits + 1)


def unentangled(rows: list[Json]) -> list[str]:
    """On each family without any entanglement that is more expressive than some that have it."""
    remarks = []
    for row in (row for row in rows if row["entanglement"] < PRODUCT_BELOW):
        worse = [
            f"{other['circuits']} ({amount(other['expressibility'])})"
            for other in rows
            if other["entanglement"] > PRODUCT_BELOW
            and other["expressibility"] > row["expressibility"]
        ]
        if worse:
            remarks.append(
                f"The circuits {row['circuits']} entangle nothing, yet their "
                f"{amount(row['expressibility'])} is more expressive than {listed(worse)}. So a "
                "good expressibility does not show that a dataset's states are hard to prepare."
            )
    return remarks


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
            "entanglement": np.mean([member["entanglement"] for member in members]),
            "haar_entanglement": np.mean([haar_entanglement(m["qubits"]) for m in members]),
        }
        shown = {
            "Circuits": name,
            "Gates": row["gates"],
            "H layer": "yes" if row["hadamard_layer"] else "no",
            "Qubits": row["qubits"].replace(" ", ", "),
            "Records": row["records"].replace(" ", ", "),
            "Expressibility": plus_minus(row["expressibility"], row["standard_error"]),
            "With repeats": number(row["with_repeats"]),
            "Published": number(row["published_expressibility"]),
            "Pairwise form": number(row["pairwise"]),
            "Entanglement": number(row["entanglement"], 2),
            "That of Haar-random states": number(row["haar_entanglement"], 2),
        }
        table.add(row, shown)
    table.notes.append(
        f"Measured with {table.data[0]['bins']} bins over each dataset's unique records; ± is a "
        "bootstrap standard error. With repeats, circuits are drawn again and none is dropped. "
        "The pairwise form compares the states with each other, and not with the all-zero state. "
        "Entanglement is Meyer and Wallach's measure."
    )
    return table._replace(remarks=unentangled(table.data) + matches(scans))
