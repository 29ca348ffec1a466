"""Figure 2.7."""

from ketsmith.data.prompts import answer, question
from ketsmith.jobs.job import Job
from ketsmith.report.panels import text_panel
from ketsmith.report.plotting import Drawn, figure_stage, new_figure
from ketsmith.report.record import example_record, record_note
from ketsmith.report.results import LANGUAGES


@figure_stage
def run(job: Job) -> Drawn:
    record = example_record(job)
    figure = new_figure(3.5)
    columns = figure.subplots(2, 2, height_ratios=[1, 3.4]).T
    for (top, bottom), (language, name) in zip(columns, LANGUAGES.items(), strict=True):
        asked = question(record["state"], language, "full", record["allowed_gates"])
        text_panel(top, f"User ({name})", asked, 60, 5)
        text_panel(bottom, "Assistant", answer(record[language], language, "full"), 60, 20)
    return figure, [record_note(job, record)]
