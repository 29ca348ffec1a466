"""Decision regions of the re-uploading classifier."""

from ketsmith.jobs.job import Job
from ketsmith.report.plotting import Drawn, figure_stage
from ketsmith.report.regions import draw_regions


@figure_stage
def run(job: Job) -> Drawn:
    return draw_regions(job, columns=4)
