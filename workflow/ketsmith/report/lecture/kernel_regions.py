"""Decision regions of the kernel SVM."""

from ketsmith.files import Json
from ketsmith.report.lecture.regions import draw_regions
from ketsmith.report.plotting import Drawn

TITLE = "Quantum kernels"
CAPTION = "Decision regions of an SVM with a fidelity kernel."


def draw(record: Json) -> Drawn:
    return draw_regions(record, columns=3)
