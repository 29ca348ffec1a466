import re

from ketsmith.jobs.code_hash import PACKAGE, modules_behind
from ketsmith.report.page import report_html
from ketsmith.report.page.item import Item, Section
from ketsmith.report.page.notes import write_notes


def test_findings_come_first_and_a_term_is_explained_once_where_it_first_appears(tmp_path):
    def table(name, findings=(), measured=True):
        item = Item("table", name, "", name.title(), "It has the stepwise network and VQE.")
        content = {"columns": ["A"], "rows": [["<i>"]], "findings": findings}
        write_notes(tmp_path / name, item, [], measured=measured, **content)
        return tmp_path / name

    def text(title):
        report_html.run("s", title, None, sections, {}, notes, [], path := tmp_path / "page.html")
        return path.read_text()

    notes = [
        table("claims"),
        table("pairs", ["The stepwise network <b>wins."]),
        table("none", measured=False),
    ]
    sections = [
        Section("Findings", "", ["table-claims"]),
        Section("Compared", "Why.", ["table-pairs"]),
    ]
    sections += [Section("Skipped", "", ["table-none"]), Section("Empty", "", [])]
    html = text(None)
    marks = r'<section id="([^"]+)"|<(nav)>|<dfn>([^<]+)\.</dfn>'
    assert ["".join(found) for found in re.findall(marks, html)] == [
        *("findings", "Stepwise network", "table-claims", "VQE", "nav"),
        *("part-1", "table-pairs", "part-2", "table-none", "settings"),
    ]
    assert "&lt;b&gt;wins" in html
    assert "<i>" not in html
    assert "Skipped" not in text("A paper")


def test_no_table_depends_on_the_look_of_the_figures():
    tables = [
        f"ketsmith.report.{path.parent.name}.{path.stem}"
        for path in PACKAGE.glob("report/*/*.py")
        if "\ndef tabulate" in path.read_text()
    ]
    assert len(tables) > 15
    assert "ketsmith.report.plotting" not in modules_behind(tables)
