"""A figure or table, as its rule and its module describe it."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ketsmith.errors import KetsmithError
from ketsmith.jobs.code_hash import PACKAGE, source_of


@dataclass(frozen=True)
class Item:
    kind: str  # figure or table
    name: str  # of its files
    number: str  # as in the thesis; empty for what the thesis does not number
    title: str
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    items: list[str] = field(default_factory=list)  # such as "figure-at-a-glance"


def module_named(slug: str) -> str:
    """The one of that name in any of the report's folders."""
    found = [
        f"ketsmith.report.{path.parent.name}.{slug}" for path in PACKAGE.glob(f"report/*/{slug}.py")
    ]
    if len(found) != 1:
        raise KetsmithError(
            f"ketsmith/report/ has {len(found)} modules named {slug}; name one with module=."
        )
    return found[0]


def describe(kind: str, name: str, module: str, prefix: str, blanks: Mapping[str, object]) -> Item:
    """The module's TITLE and CAPTION are read from its text, as to import it takes seconds."""
    source = source_of(module)
    texts = {
        ast.unparse(line.targets[0]): str(line.value.value)
        for line in ast.parse(source.read_bytes() if source else "").body
        if isinstance(line, ast.Assign) and isinstance(line.value, ast.Constant)
    }
    title, caption = texts.get(f"{prefix}TITLE"), texts.get(f"{prefix}CAPTION")
    if title is None or caption is None:
        raise KetsmithError(
            f"the {kind} {name} needs a module {module} with a {prefix}TITLE and a {prefix}CAPTION."
        )
    for blank, value in blanks.items():
        title, caption = (text.replace(f"{{{blank}}}", str(value)) for text in (title, caption))
    number = re.match(r"[\d.]+(?=-)", name)
    return Item(kind, name, number[0] if number else "", title, caption)
