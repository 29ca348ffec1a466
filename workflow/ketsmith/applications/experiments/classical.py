"""Stage: the classical classifiers, on the splits of every quantum one."""

from dataclasses import asdict
from pathlib import Path

from ketsmith.applications.classical import classical_classifiers
from ketsmith.applications.experiments.classifying import classify
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Splits
from ketsmith.applications.problems import PROBLEMS


def run(settings: Splits, output: Path) -> None:
    record = Record("classical")
    trials = [
        (problem, *entry) for problem in PROBLEMS for entry in classical_classifiers().items()
    ]
    classify(settings, record, trials, drawn={})
    record.write(output, **asdict(settings))
