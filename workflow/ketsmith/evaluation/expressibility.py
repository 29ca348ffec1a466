"""Stage: the expressibility of one dataset, in the thesis's form and in Sim et al.'s."""

from pathlib import Path

import numpy as np

from ketsmith.files import write_json
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.expressibility import divergence, histogram
from ketsmith.quantum.states import fidelity, haar_states, qubit_count
from ketsmith.seeds import stream

BIN_COUNTS = (10, 20, 35, 50, 75, 100, 150, 200)
PAIRS = 100_000
RESAMPLES = 200


def run(bins: int, seed: int, splits: list[Path], expressibility: Path) -> None:
    rng = stream(seed, "expressibility")
    states = np.concatenate([states_of(read_table(p, ["state_re", "state_im"])) for p in splits])
    qubits, overlaps = qubit_count(states), np.abs(states[:, 0]) ** 2

    one = rng.integers(len(states), size=PAIRS)
    other = (one + rng.integers(1, len(states), size=PAIRS)) % len(states)
    pairwise = fidelity(states[one], states[other])
    # What truly Haar-random states would score at this sample size.
    haar = np.abs(haar_states(len(states), qubits, rng)[:, 0]) ** 2

    counts = histogram(overlaps, bins)
    resampled = rng.multinomial(len(states), counts / len(states), size=RESAMPLES)
    result = {
        "qubits": qubits,
        "records": len(states),
        "counts": counts.tolist(),
        "value": divergence(counts, qubits),
        "standard_error": float(np.std([divergence(row, qubits) for row in resampled], ddof=1)),
        "pairwise": divergence(histogram(pairwise, bins), qubits),
        "by_bins": [
            {
                "bins": count,
                "value": divergence(histogram(overlaps, count), qubits),
                "pairwise": divergence(histogram(pairwise, count), qubits),
                "haar": divergence(histogram(haar, count), qubits),
            }
            for count in sorted({*BIN_COUNTS, bins})
        ],
    }
    write_json(expressibility, result)
