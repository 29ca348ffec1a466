"""Stage: the classical classifiers, on the splits of every quantum one."""

from ketsmith.applications.classical import classical_classifiers
from ketsmith.applications.experiments.classifying import classify
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.problems import PROBLEMS
from ketsmith.jobs.job import Job


def run(job: Job) -> None:
    record = Record("classical")
    trials = [
        (problem, *entry) for problem in PROBLEMS for entry in classical_classifiers().items()
    ]
    classify(job, record, trials, drawn={})
    record.write(job)
