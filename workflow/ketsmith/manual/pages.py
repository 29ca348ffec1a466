"""Fills each marked block of the README and docs/ from the template that its marker names."""

import re
import traceback
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError

from ketsmith.errors import KetsmithError
from ketsmith.files import write_text
from ketsmith.manual import wording
from ketsmith.manual.summaries import read_summary
from ketsmith.report.page.glossary import read_terms

BLOCK = re.compile(
    r"^(<!-- Made by `make docs` from docs/templates/(\S+) -->\n).*?^(<!-- End of \2 -->)$",
    re.DOTALL | re.MULTILINE,
)


def _environment(docs: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(docs / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in wording.FILTERS}
    environment.globals |= {function.__name__: function for function in wording.FUNCTIONS}
    environment.globals |= {"summary": partial(read_summary, docs), "terms": read_terms()}
    return environment


def _place(template: str, error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = (f"{frame.filename}:{frame.lineno}" for frame in frames if ".j2" in frame.filename)
    return next(places, template)


def render_pages(checkout: Path) -> tuple[dict[Path, str], list[str]]:
    """Each page that has a block, and a line for each block that failed and so stays as it was."""
    environment = _environment(checkout / "docs")
    failures: list[str] = []

    def filled(block: re.Match[str]) -> str:
        opening, template, closing = block.groups()
        try:
            text = environment.get_template(template).render()
        except (KetsmithError, TemplateError, TypeError, LookupError) as error:
            failures.append(f"{_place(template, error)}: {error}")
            return block[0]
        return f"{opening}\n{text.strip()}\n\n{closing}"

    pages = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    marked = {page: BLOCK.sub(filled, text) for page, text in texts.items() if BLOCK.search(text)}
    return marked, failures


def rewrite_pages(checkout: Path) -> None:
    pages, failures = render_pages(checkout)
    for page, text in pages.items():
        write_text(page, text)
    if failures:
        raise KetsmithError("\n".join(["These blocks were left as they were:", *failures]))
