"""Stage: the re-uploading classifier by layers, qubits and entanglers."""

from dataclasses import asdict
from pathlib import Path

from ketsmith.applications.experiments.classifying import classify
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Splits
from ketsmith.applications.reuploading import ReuploadingClassifier


def run(settings: Splits, output: Path) -> None:
    record = Record("reuploading")
    trials = [
        ("circle", f"1 qubit, {n} layer{'s' if n > 1 else ''}", ReuploadingClassifier(n))
        for n in (1, 2, 4, 8)
    ]
    trials += [
        ("rings", "1 qubit, 8 layers", ReuploadingClassifier(8)),
        ("rings", "2 qubits, 8 layers", ReuploadingClassifier(8, 2, entangle=False)),
        ("rings", "2 entangled, 8 layers", ReuploadingClassifier(8, 2)),
    ]
    drawn = {f"{problem}: {name}": 80 for problem, name, _ in trials}
    trials.append(("breast-cancer", "1 qubit, 4 layers", ReuploadingClassifier(4)))
    for setting, seed, model, _ in classify(settings, record, trials, drawn):
        record.add(setting, seed, training_cost=model.cost_)
    record.write(output, **asdict(settings))
