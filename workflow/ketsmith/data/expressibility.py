"""Stage: the expressibility of one dataset, in the thesis's form and in Sim et al.'s.

It is how far a distribution of fidelities lies from that of Haar-random states, after Sim, Johnson
and Aspuru-Guzik, Advanced Quantum Technologies 2, 1900070 (2019).
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.files import write_json
from ketsmith.parquet import read_table, states_of
from ketsmith.quantum.overlaps import entanglement
from ketsmith.quantum.simulator import simulate
from ketsmith.quantum.vectors import fidelity, haar_states, qubit_count
from ketsmith.seeds import stream

BIN_COUNTS = (10, 20, 35, 50, 75, 100, 150, 200)
SCANNED_BINS = range(10, 101)  # every count, as a discrete gate set's value jumps between them
DRAWN_AGAIN = 20_000
PAIRS = 100_000
RESAMPLES = 200


def histogram(fidelities: np.ndarray, bins: int) -> np.ndarray:
    # Discrete gate sets land exactly on bin edges, where float noise must not choose the bin.
    index = np.floor(np.round(fidelities * bins, 9)).astype(int)
    return np.bincount(np.minimum(index, bins - 1), minlength=bins)


def haar_log_masses(qubits: int, bins: int) -> np.ndarray:
    """The log of each bin's exact mass, from P(F > f) = (1 - f)^(2^n - 1)."""
    above = np.arange(bins, 0, -1) / bins
    power = 2**qubits - 1
    return power * np.log(above) + np.log1p(-((np.append(above[1:], 0) / above) ** power))


def divergence(counts: np.ndarray, qubits: int) -> float:
    """D_KL(histogram ‖ Haar) in nats. Lower is more expressive."""
    seen = counts > 0
    shares = counts[seen] / counts.sum()
    return float(shares @ (np.log(shares) - haar_log_masses(qubits, len(counts))[seen]))


def overlaps_with_repeats(family: Family, rng: np.random.Generator) -> np.ndarray:
    """Of as many fresh circuits of each length, with none dropped for repeating a state.

    Each may use the whole gate set. Many subsets cannot leave |0...0>, and would fill one bin.
    """
    family = replace(family, gate_subsets=False)
    count = DRAWN_AGAIN // len(family.lengths)
    batches = (family.draw(count, length, rng)[0] for length in family.lengths)
    return np.concatenate([np.abs(simulate(b, family.qubits)[:, 0]) ** 2 for b in batches])


def run(family: Family, bins: int, seed: int, splits: list[Path], expressibility: Path) -> None:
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
    repeated = overlaps_with_repeats(family, stream(seed, "expressibility", "repeats"))
    result = {
        "qubits": qubits,
        "records": len(states),
        "counts": counts.tolist(),
        "value": divergence(counts, qubits),
        "standard_error": float(np.std([divergence(row, qubits) for row in resampled], ddof=1)),
        "pairwise": divergence(histogram(pairwise, bins), qubits),
        # A dataset can be expressive, and hold no entangled state at all.
        "entanglement": float(entanglement(states).mean()),
        "by_bins": [
            {
                "bins": count,
                "value": divergence(histogram(overlaps, count), qubits),
                "pairwise": divergence(histogram(pairwise, count), qubits),
                "haar": divergence(histogram(haar, count), qubits),
            }
            for count in sorted({*BIN_COUNTS, bins})
        ],
        "drawn_again": len(repeated),
        "scan": [
            {
                "bins": count,
                "value": divergence(histogram(overlaps, count), qubits),
                "with_repeats": divergence(histogram(repeated, count), qubits),
            }
            for count in sorted({*SCANNED_BINS, bins})
        ],
    }
    write_json(expressibility, result)
