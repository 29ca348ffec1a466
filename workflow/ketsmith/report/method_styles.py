"""Each generator keeps its colour and marker from figure to figure."""

from typing import Any

from ketsmith.report.comparing import method_of
from ketsmith.report.plotting import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, YELLOW
from ketsmith.report.results import Result

_STYLES = {
    "random": (GREY, "x"),
    "prefix": (SKY, "v"),
    "product": (GREEN, "s"),
    "nearest": (PINK, "P"),
    "thesis": (ORANGE, "o"),
    "untrained": ("#8C564B", "d"),
    "oracle": (RED, "D"),
    "stepwise": (BLUE, "^"),
}


def style_of(result: Result, among: list[Result]) -> dict[str, Any]:
    """Variants of one generator share its colour, and differ in their marker."""
    others = [("black", "*"), (YELLOW, "X"), ("black", "h"), (YELLOW, "p")]
    unstyled = sorted({other.recipe or other.generator for other in among} - _STYLES.keys())
    styles = _STYLES | {name: others[index % len(others)] for index, name in enumerate(unstyled)}
    colour, marker = styles[kind := result.recipe or result.generator]
    kin = [other for other in among if (other.recipe or other.generator) == kind]
    variants = list(dict.fromkeys(method_of(other, among) for other in kin))
    markers = [marker, *(spare for spare in "<>p*hX" if spare != marker)]
    return {
        "color": colour,
        "marker": markers[variants.index(method_of(result, among)) % len(markers)],
    }
