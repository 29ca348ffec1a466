"""Stage: the least-squares SVM by HHL, against NumPy's solution of the same system."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.base import clone

from ketsmith.applications import hhl
from ketsmith.applications.experiments.classifying import classify
from ketsmith.applications.experiments.record import Record
from ketsmith.applications.experiments.settings import HhlSplits
from ketsmith.applications.hhl_svm import HHLSVC
from ketsmith.quantum.vectors import fidelity, normalised


def run(settings: HhlSplits, output: Path) -> None:
    record = Record("hhl-svm")
    trials = [(problem, "HHL", HHLSVC()) for problem in ("circle", "breast-cancer")]
    for setting, seed, model, data in classify(settings, record, trials, drawn={}):
        classical = clone(model).set_params(solver="numpy").fit(data.X_train, data.y_train)
        expected = normalised(classical.weights_[:, 0])
        record.add(
            setting,
            seed,
            solution_fidelity=float(fidelity(expected, normalised(model.weights_[:, 0]))),
            same_labels=np.mean(model.predict(data.X_test) == classical.predict(data.X_test)),
            success_probability=model.solutions_[0].success_probability,
            qubits=model.solutions_[0].circuit.num_qubits,
        )
        for clock in settings.clock_qubits if setting.startswith("circle") else ():
            solution = hhl.solve(model.matrix_, model.right_sides_[0], clock)
            counts = solution.gate_counts()
            measured = {
                "fidelity": float(fidelity(expected, normalised(solution.x))),
                "success": solution.success_probability,
                "gates": sum(counts.values()),
                "cx": counts["cx"],
            }
            record.plots.append({"clock_qubits": clock, "size": len(expected), **measured})
    record.write(output, **asdict(settings))
