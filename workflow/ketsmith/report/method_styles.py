"""Each generator keeps its colour and marker from figure to figure."""

from typing import Any

from ketsmith.report.comparing import kind_of, labels_of
from ketsmith.report.plotting import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, YELLOW
from ketsmith.report.results import Result

_STYLES = {
    "fidelity": ("#7B2FBE", "o"),
    "oracle": (RED, "D"),
    "thesis": (ORANGE, "o"),
    "untrained": ("#8C564B", "d"),
    "stepwise": (BLUE, "^"),
    "beam": ("black", "v"),
    "tree": ("#B39DDB", "D"),
    "product": (GREEN, "s"),
    "nearest": (PINK, "P"),
    "prefix": (SKY, "v"),
    "random": (GREY, "X"),
    "mottonen": ("#882255", "p"),
    "qiskit": ("#999933", "h"),
    "prepare": ("#117777", "*"),
}
_OTHERS = [("black", "*"), (YELLOW, "X"), ("black", "h"), (YELLOW, "p")]


def looks_of(results: list[Result]) -> dict[str, dict[str, Any]]:
    """By each result's key: its label, colour and marker. Variants of one generator share its
    colour, and differ in their marker."""
    unstyled = sorted(set(map(kind_of, results)) - _STYLES.keys())
    styles = _STYLES | {name: _OTHERS[index % len(_OTHERS)] for index, name in enumerate(unstyled)}
    labels, looks = labels_of(results), {}
    for result in results:
        colour, own = styles[kind := kind_of(result)]
        variants = list(dict.fromkeys(labels[r.key] for r in results if kind_of(r) == kind))
        markers = [own, *(spare for spare in "<>p*hX" if spare != own)]
        marker = markers[variants.index(labels[result.key]) % len(markers)]
        looks[result.key] = {"color": colour, "marker": marker, "label": labels[result.key]}
    return looks
