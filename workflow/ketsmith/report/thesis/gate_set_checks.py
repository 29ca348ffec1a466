"""The measurements behind the claims about expressibility.

Each function takes the gate sets that were drawn as in the thesis, by their key in `PRINTED`.
"""

from collections.abc import Hashable, Iterator, Mapping

from ketsmith.report.prose import amount, counted
from ketsmith.report.published import published_value
from ketsmith.report.thesis.gate_set_scan import Scan, where
from ketsmith.report.thesis.verdicts import Check


def _met(part: Hashable, scan: Scan) -> Check:
    usual, met = scan.usual, scan.met
    text = (
        f"{amount(scan.values[usual.way][usual.bins])} with unique states at {usual.bins} bins, "
        f"and the published {scan.published:g} is met {where(met)}"
    )
    return Check(part, True if usual in met else None if met else False, scan.name, text)


def values(scans: Mapping[str, Scan], names: tuple[str, ...]) -> Iterator[Check]:
    return (_met(name, scans[name]) for name in names if name in scans)


def datasets(scans: Mapping[str, Scan]) -> Iterator[Check]:
    for dataset in scans["thesis"].datasets if "thesis" in scans else ():
        qubits = dataset["qubits"]
        printed = published_value("figure 2.5", qubits=qubits)
        yield _met(qubits, Scan(counted([qubits], "qubit"), [dataset], printed))


def order(scans: Mapping[str, Scan]) -> Iterator[Check]:
    for name in ("furrutter", "selig"):
        if {name, "thesis"} <= scans.keys():
            ratios = (scans[name].values / scans["thesis"].values).to_numpy()
            holds = True if ratios.min() > 1 else False if ratios.max() < 1 else None
            text = f"{ratios.min():.1f} to {ratios.max():.1f} times the thesis's value"
            yield Check(name, holds, scans[name].name, text)
