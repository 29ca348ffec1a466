"""Figure 2.7."""

from pathlib import Path

from ketsmith.data.prompts import answer, question
from ketsmith.report.plotting import Drawn, new_figure
from ketsmith.report.results import LANGUAGES
from ketsmith.report.thesis.one_record import example_record, text_panel

TITLE = "A training sample in each language"
CAPTION = "The same record as the model sees it, before the chat template is applied."


def draw(train: Path) -> Drawn:
    record = example_record(train)
    figure = new_figure(3.5)
    columns = figure.subplots(2, 2, height_ratios=[1, 3.4]).T
    for (top, bottom), (language, name) in zip(columns, LANGUAGES.items(), strict=True):
        asked = question(record["state"], language, "full", record["allowed_gates"])
        text_panel(top, f"User ({name})", asked, 60, 5)
        text_panel(bottom, "Assistant", answer(record[language], language, "full"), 60, 20)
    return figure, [record["note"]]
