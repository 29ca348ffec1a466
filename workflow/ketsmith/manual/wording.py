"""How the templates write a number or a verdict.

Training amplifies rounding, so a trained model's third decimal differs from machine to machine.
"""

import math
from typing import Any

from ketsmith.errors import KetsmithError
from ketsmith.generators.registry import generator_named
from ketsmith.manual.summaries import Row
from ketsmith.report import prose, published
from ketsmith.report.prose import counted, listed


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


def counts_in(cell: int | str | None) -> list[int]:
    return [int(word) for word in str(cell or "").split()]


def ranges(cell: int | str | None) -> str:
    """From "19 22 23 24" to "19 and 22 to 24"."""
    return listed(prose.ranges(counts_in(cell)) or ["none"])


def printed(item: str, metric: str, **labels: Any) -> str:
    """A number of the thesis, with the digits that it has there."""
    values = published.published(item, metric=metric, **labels)["value"]
    if len(values) != 1:
        raise KetsmithError(f"published.csv has {len(values)} of {metric} in {item} for {labels}.")
    return f"{values.item():g}"


def headline(qubits: int, metric: str, setting: str = "model") -> str:
    return f"{published.headline(qubits, metric, setting):g}"


def require(holds: object, statement: str) -> str:
    """Guards a sentence that is written out, and not computed."""
    if not holds:
        raise KetsmithError(f"the results no longer say that {statement}; reword the template.")
    return ""


FILTERS = [coarse, fidelity, cnots, difference, percent, roughly, bound, counts_in, ranges]
FILTERS += [listed, counted]
FUNCTIONS = [printed, headline, require]
