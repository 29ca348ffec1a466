"""Stage: report.html, one page that needs no other file."""

import base64
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ketsmith.files import Json, read_json, write_text


def run(
    study: str,
    title: str | None,
    introduction: str | None,
    settings: dict[str, Json],
    notes: list[Path],
    pictures: list[Path],
    page: Path,
    unfinished: int = 0,
) -> None:
    items, picture_of = [], {path.stem: path for path in pictures}
    for item in map(read_json, notes):
        if title and not item["measured"]:
            continue
        if item["kind"] == "figure":
            item["png"] = base64.b64encode(picture_of[item["name"]].read_bytes()).decode()
        label = f"{item['kind'].title()} {item['number']}. " if item["number"] and not title else ""
        items.append(
            {"id": f"{item['kind']}-{item['name']}", "heading": label + item["title"], **item}
        )
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    findings = [sentence for item in items for sentence in item.get("findings", [])]
    html = environment.from_string(template).render(
        study=study,
        title=title,
        introduction=introduction,
        settings=settings,
        unfinished=unfinished,
        items=items,
        findings=findings,
    )
    write_text(page, html)
