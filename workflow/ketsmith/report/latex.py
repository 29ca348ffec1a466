"""A table as LaTeX that needs only booktabs, and fits the page of an article.

Shrinking a wide table would make it unreadable. So its cells are wrapped, and if that is not
enough, it is cut into parts that each repeat the columns that name a row.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

# Widths are in digits of \scriptsize, and hold for the class `article` at 10, 11 and 12 points.
PAGE_WIDTH, PAGE_LINES, GAP = 84, 36, 1.6
GLYPHS = {" .,:;'!|[]ijlf-": 0.65, "()rstI": 0.8, "0123456789acegoz": 1, "mwMW%#&@=<>±+−×…": 1.8}
WIDTHS = {glyph: width for glyphs, width in GLYPHS.items() for glyph in glyphs}
# A line may end at a space, but not inside an interval, or after a hyphen that is no minus sign.
PIECES = re.compile(r"\[[^\]]{,24}\]|± \S+|[^\s-]+-(?=\w)|\S+")


class Column(NamedTuple):
    name: str
    least: float  # when it is wrapped
    full: float


def _width(text: str) -> float:
    return sum(WIDTHS.get(glyph, 1.55 if glyph.isupper() else 1.13) for glyph in text)


def _column(cells: pd.Series) -> Column:
    texts = [str(cells.name), *cells]
    piece = max(_width(piece) for text in texts for piece in ["0", *PIECES.findall(text)])
    longest = max(map(_width, cells))
    # A paragraph gets more room than its longest word, or its row would be very tall.
    least = min(max(piece, min(longest, 2.5 * longest**0.5)), PAGE_WIDTH / 2)
    return Column(str(cells.name), least, max(map(_width, texts)))


def _least(columns: list[Column]) -> float:
    return sum(column.least + GAP for column in columns)


def _parts(shown: pd.DataFrame) -> tuple[pd.DataFrame, list[list[Column]]]:
    """Rows are numbered if the columns that tell them apart are too wide to repeat."""
    columns = [_column(shown[name]) for name in shown]
    if _least(columns) <= PAGE_WIDTH + GAP:
        return shown, [columns]
    counts = range(1, len(columns) + 1)
    keys = next((columns[:n] for n in counts if not shown.iloc[:, :n].duplicated().any()), columns)
    if _least(keys) > PAGE_WIDTH / 2:
        shown = shown.assign(**{"#": [str(row + 1) for row in range(len(shown))]})
        columns = [_column(shown["#"]), *columns]
        keys = columns[:2]
    parts = [list(keys)]
    for column in columns[len(keys) :]:
        if _least([*parts[-1], column]) > PAGE_WIDTH + GAP and parts[-1] != keys:
            parts.append(list(keys))
        parts[-1].append(column)
    return shown, parts


def _widths(columns: list[Column]) -> list[float]:
    """The room that is left goes to the columns that are wrapped, or is taken from all."""
    room = PAGE_WIDTH - GAP * (len(columns) - 1) - 0.1  # for the rounding of the widths
    least, full = sum(c.least for c in columns), sum(c.full for c in columns)
    if least >= room:
        return [column.least * room / least for column in columns]
    share = 1 if full <= room else (room - least) / (full - least)
    return [column.least + share * (column.full - column.least) for column in columns]


def _escaped(cell: str) -> str:
    text = unicode_to_latex(" ".join(cell.split())).replace("|", r"\textbar{}")
    return re.sub(r"(?<=\d), (?=[-+]?\d[\d.]*(\\%)?\])", ",~", text.replace(r"\pm} ", r"\pm}~"))


def _line(cells: list[str]) -> str:
    return " & ".join(rf"\raggedright {_escaped(cell)}" for cell in cells) + r" \tabularnewline"


def _pages(rows: list[list[str]], widths: list[float]) -> Iterator[list[list[str]]]:
    page: list[list[str]] = []
    lines = 0
    for row in rows:
        height = max(
            math.ceil(_width(cell) / w - 1e-9) for cell, w in zip(row, widths, strict=True)
        )
        if page and lines + height > PAGE_LINES:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page


def _tabulars(shown: pd.DataFrame) -> Iterator[str]:
    shown, parts = _parts(shown)
    for columns in parts:
        names, widths = [column.name for column in columns], _widths(columns)
        layout = "".join(rf"p{{{width / PAGE_WIDTH:.4f}\linewidth}}" for width in widths)
        for rows in _pages(shown[names].to_numpy().tolist(), widths):
            yield "\n".join(
                [
                    rf"\noindent\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
                    *(r"\toprule", _line(names), r"\midrule", *map(_line, rows), r"\bottomrule"),
                    r"\end{tabular}",
                ]
            )


def latex(shown: pd.DataFrame, notes: list[str]) -> str:
    comments = "".join(f"% {line}\n" for note in notes for line in note.splitlines())
    gap = rf"\setlength{{\tabcolsep}}{{{GAP / 2 / PAGE_WIDTH:.5f}\linewidth}}"
    body = "\n\\par\\bigskip\n".join(_tabulars(shown))
    return f"{comments}{{\\scriptsize{gap}%\n{body}\\par}}\n"
