"""How the templates write a number or a verdict.

Training amplifies rounding, so a trained model's third decimal differs from machine to machine.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ketsmith.errors import KetsmithError
from ketsmith.generators.registry import generator_named
from ketsmith.report.prose import listed, on_qubits
from ketsmith.report.published import published
from manual.summaries import Row

_LEADS = {"better": "ahead of", "worse": "behind", "undecided": "not clearly different from"}
_CNOTS = {"fewer": "fewer CNOTs", "more": "more CNOTs", "undecided": "no clear difference in CNOTs"}


def coarse(value: float) -> str:
    return "above 0.99" if value >= 0.995 else f"{value:.2f}"


def fidelity(row: Row, column: str = "avg_fidelity") -> str:
    trained = generator_named(row["generator"]).trained
    return coarse(row[column]) if trained else f"{row[column]:.3f}"


def cnots(row: Row, column: str = "avg_cx") -> str:
    return f"{row[column]:.1f}" if row[column] else "0"


def _signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def difference(row: Row, column: str = "avg_difference") -> str:
    """With its interval, unless two decimals would show only zeros."""
    mean, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if max(abs(low), abs(high)) < 0.01:
        return "within 0.01"
    return f"{_signed(mean)} [{_signed(low)}, {_signed(high)}]"


def percent(share: float) -> str:
    return "over 99%" if share >= 0.995 else f"{share:.0%}"


def roughly(value: float) -> str:
    """To two significant figures."""
    return f"{float(f'{value:.2g}'):,.0f}"


def bound(error: float) -> str:
    """The next power of ten."""
    return f"1e{math.ceil(math.log10(max(abs(error), 1e-15)))}"


def _by_verdict(pairs: Sequence[Row], column: str) -> dict[str, str]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair[column]].append((pair["qubits"], pair["targets"]))
    return {verdict: on_qubits(sizes, verdict == "undecided") for verdict, sizes in groups.items()}


def lead(pairs: Sequence[Row], rival: str) -> str:
    """Such as "ahead of beam search on 2 and 3 qubits, and behind it on 4 qubits"."""
    groups = enumerate(_by_verdict(pairs, "avg_verdict").items())
    return ", and ".join(f"{_LEADS[v]} {'it' if i else rival} {where}" for i, (v, where) in groups)


def cnot_lead(pairs: Sequence[Row]) -> str:
    groups = _by_verdict(pairs, "avg_cx_verdict").items()
    return ", and ".join(f"{_CNOTS[verdict]} {where}" for verdict, where in groups)


def counts_in(cell: int | str | None) -> list[int]:
    return [int(word) for word in str(cell or "").split()]


def ranges(cell: int | str | None) -> str:
    """From "19 22 23 24" to "19 and 22 to 24"."""
    counts = counts_in(cell)
    starts = [count for count in counts if count - 1 not in counts]
    ends = [count for count in counts if count + 1 not in counts]
    parts = [f"{a} to {b}" if a < b else a for a, b in zip(starts, ends, strict=True)]
    return listed(parts) if parts else "none"


def printed(item: str, metric: str, **labels: Any) -> str:
    """A number of the thesis, with the digits that it has there."""
    values = published(item, metric=metric, **labels)["value"]
    if len(values) != 1:
        raise KetsmithError(f"published.csv has {len(values)} of {metric} in {item} for {labels}.")
    return f"{values.item():g}"


def headline(qubits: int, metric: str, setting: str = "model") -> str:
    """From the thesis's main tables, in the language whose best of 50 is higher."""
    item, labels = "table 3.4" if qubits == 2 else "table 3.5", {"qubits": qubits}
    best = published(item, metric="max_fidelity", setting=setting, **labels)
    language = best.loc[best["value"].idxmax(), "language"]
    return printed(item, metric, setting=setting, language=language, **labels)


def require(holds: object, statement: str) -> str:
    """Guards a sentence that is written out, and not computed."""
    if not holds:
        raise KetsmithError(f"the results no longer say that {statement}; reword the template.")
    return ""
