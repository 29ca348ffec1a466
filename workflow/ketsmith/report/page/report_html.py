"""Stage: report.html, one page that needs no other file."""

import base64
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ketsmith.files import Json, read_json, write_text
from ketsmith.report.page.glossary import Glossary
from ketsmith.report.page.item import Section


@dataclass(frozen=True)
class Part:
    """A section, with the notes of those of its items that the page shows."""

    section: Section
    items: list[Json]


def _items(notes: list[Path], pictures: list[Path], own_paper: bool) -> dict[str, Json]:
    items, picture_of = {}, {path.stem: path for path in pictures}
    for item in map(read_json, notes):
        if own_paper and not item["measured"]:
            continue
        if item["kind"] == "figure":
            item["png"] = base64.b64encode(picture_of[item["name"]].read_bytes()).decode()
        numbered = item["number"] and not own_paper
        label = f"{item['kind'].title()} {item['number']}. " if numbered else ""
        name = f"{item['kind']}-{item['name']}"
        items[name] = {"id": name, "heading": label + item["title"], **item}
    return items


def run(
    study: str,
    title: str | None,
    introduction: str | None,
    sections: list[Section],
    settings: dict[str, Json],
    notes: list[Path],
    pictures: list[Path],
    page: Path,
    unfinished: int = 0,
) -> None:
    """The first section's items stand with the findings, ahead of the table of contents."""
    items = _items(notes, pictures, own_paper=bool(title))
    opening, *parts = (
        Part(section, [items[name] for name in section.items if name in items])
        for section in sections
    )
    parts = [part for part in parts if part.items]
    shown = [item for part in (opening, *parts) for item in part.items]
    template = Path(__file__).with_suffix(".j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    html = environment.from_string(template).render(
        study=study,
        title=title,
        introduction=introduction,
        settings=settings,
        unfinished=unfinished,
        findings=[(text, item) for item in shown for text in item.get("findings", [])],
        opening=opening,
        parts=parts,
        glossary=Glossary(),
    )
    write_text(page, html)
