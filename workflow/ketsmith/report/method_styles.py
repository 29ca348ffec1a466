"""Each generator keeps its colour and marker from figure to figure."""

from typing import Any

from ketsmith.report.plotting import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, YELLOW
from ketsmith.report.results import Result

_STYLES = {
    "random": (GREY, "x"),
    "prefix": (SKY, "v"),
    "product": (GREEN, "s"),
    "nearest": (PINK, "P"),
    "thesis": (ORANGE, "o"),
    "oracle": (RED, "D"),
    "stepwise": (BLUE, "^"),
}


def style_of(result: Result, among: list[Result]) -> dict[str, Any]:
    others = [("black", "*"), (YELLOW, "X"), ("black", "h"), (YELLOW, "p")]
    unstyled = sorted({other.recipe or other.generator for other in among} - _STYLES.keys())
    styles = _STYLES | {name: others[index % len(others)] for index, name in enumerate(unstyled)}
    colour, marker = styles[result.recipe or result.generator]
    return {"color": colour, "marker": marker}
