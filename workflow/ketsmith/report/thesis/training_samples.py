"""Figure 2.7."""

from pathlib import Path

from ketsmith.llm.parts import Parts
from ketsmith.llm.settings import Wording
from ketsmith.report.plotting import Drawn, new_figure
from ketsmith.report.results import LANGUAGES
from ketsmith.report.thesis.one_record import example_record, text_panel
from ketsmith.tasks.state import GOAL

TITLE = "A training sample in each language"
CAPTION = "The same record as the model sees it, before the chat template is applied."


def draw(train: Path) -> Drawn:
    record = example_record(train)
    figure = new_figure(3.5)
    columns = figure.subplots(2, 2, height_ratios=[1, 3.4]).T
    for (top, bottom), (language, name) in zip(columns, LANGUAGES.items(), strict=True):
        asked = GOAL.question(record["state"], language, record["allowed_gates"])
        text_panel(top, f"User ({name})", asked, 60, 5)
        answer = Parts(GOAL).answer(Wording(language), record[language])
        text_panel(bottom, "Assistant", answer, 60, 20)
    return figure, [record["note"]]
