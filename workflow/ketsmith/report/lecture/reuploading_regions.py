"""Decision regions of the re-uploading classifier."""

from ketsmith.files import Json
from ketsmith.report.lecture.regions import draw_regions
from ketsmith.report.plotting import Drawn

TITLE = "Data re-uploading"
CAPTION = (
    "Decision regions on the circle and on three rings. Without entanglers, a second qubit cannot "
    "reach the one that is read."
)


def draw(record: Json) -> Drawn:
    return draw_regions(record, columns=4)
