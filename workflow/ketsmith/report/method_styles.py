"""Each generator keeps its colour and marker from figure to figure."""

from itertools import cycle
from typing import Any

from ketsmith.report.comparing import labels_of
from ketsmith.report.plotting import YELLOW
from ketsmith.report.results import Result

_OTHERS = [("black", "*"), (YELLOW, "X"), ("black", "h"), (YELLOW, "p")]


def looks_of(results: list[Result]) -> dict[str, dict[str, Any]]:
    """By each result's key: its label, colour and marker. Variants of one generator share its
    colour, and differ in their marker."""
    styles = {r.kind: (r.look.colour, r.look.marker) for r in results if r.look.colour}
    styles |= dict(zip(sorted({r.kind for r in results} - styles.keys()), cycle(_OTHERS)))
    labels, looks = labels_of(results), {}
    for result in results:
        colour, own = styles[kind := result.kind]
        variants = list(dict.fromkeys(labels[r.key] for r in results if r.kind == kind))
        markers = [own, *(spare for spare in "<>p*hX" if spare != own)]
        marker = markers[variants.index(labels[result.key]) % len(markers)]
        looks[result.key] = {"color": colour, "marker": marker, "label": labels[result.key]}
    return looks
