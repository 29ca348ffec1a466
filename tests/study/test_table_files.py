import pandas as pd

from ketsmith.report.page.item import Item
from ketsmith.report.tabulating import Table, save_table


def test_a_users_text_stays_text_in_every_form(tmp_path):
    names = ["|00>+|11>", "=1+1", "<b>bold</b>"]

    def tabulate():
        data = [{"state": name, "value": -0.5} for name in names]
        return Table(data, [{"State": name, "Value": "-0.5"} for name in names], [])

    csv, md, tex, notes = (tmp_path / f"table.{end}" for end in ("csv", "md", "tex", "json"))
    save_table(
        tabulate, Item("table", "states", "", "States", "Some states."), {}, csv, md, tex, notes
    )
    assert pd.read_csv(csv).to_numpy().tolist() == [
        [name, -0.5] for name in ("|00>+|11>", "'=1+1", "<b>bold</b>")
    ]
    assert r"| \|00>+\|11>" in md.read_text()
    assert r"\<b>bold\</b>" in md.read_text()
    assert "|" not in tex.read_text()
