"""Stage: the variance of the gradients, against qubits and depth."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ketsmith.applications.barren_plateaus import variance_exponent
from ketsmith.applications.record import Record
from ketsmith.files import read_json


def run(circuits: int, shards: list[Path], output: Path) -> None:
    record, depths = Record("barren-plateaus"), {}
    gradients: dict[int, list[list[float]]] = defaultdict(list)
    for shard in map(read_json, shards):
        gradients[shard["qubits"]] += shard["gradients"]
        depths[shard["qubits"]] = shard["depths"]
    for qubits, values in gradients.items():
        squares = (values - np.mean(values, axis=0)) ** 2
        variance, error = np.var(values, axis=0, ddof=1), squares.std(axis=0) / len(values) ** 0.5
        record.add(f"{qubits} qubits", 0, gradient_variance=variance[-1])
        record.plots.append(
            {
                "qubits": qubits,
                "depths": depths[qubits],
                "variance": variance.tolist(),
                "error": error.tolist(),
            }
        )
    exponent, low, high = variance_exponent(
        {n: np.array(values)[:, -1] for n, values in gradients.items()}
    )
    setting = f"{min(gradients)} to {max(gradients)} qubits"
    record.add(
        setting,
        0,
        variance_exponent=exponent,
        variance_exponent_low=low,
        variance_exponent_high=high,
    )
    record.write(output, plateau_circuits=circuits)
