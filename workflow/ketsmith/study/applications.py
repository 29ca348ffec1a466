"""The settings of the lecture's experiments."""

from itertools import pairwise

from ketsmith.applications.settings import Chain, HhlSplits, Repeats, Splits
from ketsmith.study.schema import Applications

# A shard simulates at most this many amplitudes' worth of circuits: up to 6 hours on one core.
AMPLITUDES_PER_SHARD = 2**28


def experiment_settings(config: Applications) -> dict[str, Repeats]:
    chain = config.couplings, config.fields, config.vqe_steps
    splits = config.seeds, config.train_size, config.test_size
    return {
        "parameter-shift": Repeats(config.seeds),
        "vqe": Chain(config.seeds, *chain),
        "warm-start": Chain(config.warm_start_seeds, *chain),
        "reuploading": Splits(*splits),
        "kernel-svm": Splits(*splits),
        "hhl-svm": HhlSplits(*splits, config.clock_qubits),
        "classical": Splits(*splits),
    }


def plateau_shards(config: Applications) -> list[tuple[int, int, int]]:
    """The qubits of each shard, its first circuit, and the one after its last."""
    circuits = config.plateau_circuits
    return [
        (qubits, first, end)
        for qubits in sorted(set(config.plateau_qubits))
        for first, end in pairwise(
            [*range(0, circuits, max(1, AMPLITUDES_PER_SHARD >> qubits)), circuits]
        )
    ]
