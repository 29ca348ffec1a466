"""Stage: the fidelity-kernel SVM, with each feature map."""

from dataclasses import asdict
from pathlib import Path

from ketsmith.applications.experiments.classifying import classify
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import Splits
from ketsmith.applications.kernel_svm import QuantumKernelSVC


def run(settings: Splits, output: Path) -> None:
    record, amplitude = Record("kernel-svm"), QuantumKernelSVC("amplitude")
    trials = [
        ("havlicek", "Havlíček's map", QuantumKernelSVC(bandwidth=None)),
        ("havlicek", "Havlíček's map, 100 shots", QuantumKernelSVC(bandwidth=None, shots=100)),
        ("circle", "amplitude encoding", amplitude),
    ]
    drawn = {
        f"{problem}: {name}": 80 if problem == "havlicek" else 30 for problem, name, _ in trials
    }
    trials += [
        ("breast-cancer", "Havlíček's map", QuantumKernelSVC()),
        ("breast-cancer", "amplitude encoding", amplitude),
    ]
    for setting, seed, model, _ in classify(settings, record, trials, drawn):
        record.add(setting, seed, support_vectors=len(model.svm_.support_))
    record.write(output, **asdict(settings))
