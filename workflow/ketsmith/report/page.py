"""Stage: report.html, one page that needs no other file."""

import base64
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ketsmith.files import read_json, write_text
from ketsmith.jobs.job import Job


def run(job: Job) -> None:
    items = []
    for name in job.settings["items"]:
        item = read_json(job.input(f"{name}/notes"))
        for picture in job.input_list(f"{name}/png"):
            item["png"] = base64.b64encode(picture.read_bytes()).decode()
        label = f"{item['kind'].title()} {item['number']}. " if item["number"] else ""
        items.append({"id": name.replace("/", "-"), "heading": label + item["title"], **item})
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    findings = [sentence for item in items for sentence in item.get("findings", [])]
    page = environment.from_string(template).render(
        {"unfinished": 0, **job.settings, "items": items, "findings": findings}
    )
    write_text(job.output("page"), page)
