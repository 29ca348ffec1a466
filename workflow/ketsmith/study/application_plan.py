"""The jobs of the lecture's applications."""

from itertools import pairwise

from ketsmith.study.planner import Planner

_CHAIN = ("couplings", "fields", "vqe_steps")
_SPLITS = ("seeds", "train_size", "test_size")
SETTINGS = {
    "parameter-shift": ("seeds",),
    "vqe": ("seeds", *_CHAIN),
    "warm-start": ("warm_start_seeds", *_CHAIN),
    "barren-plateaus": ("plateau_circuits",),
    "reuploading": _SPLITS,
    "kernel-svm": _SPLITS,
    "hhl-svm": (*_SPLITS, "clock_qubits"),
    "classical": _SPLITS,
}
# A shard simulates at most this many amplitudes' worth of circuits: up to 6 hours on one core.
AMPLITUDES_PER_SHARD = 2**28


def _plateau_shards(planner: Planner) -> list[str]:
    settings, shards = planner.study.applications, []
    for qubits in sorted(set(settings.plateau_qubits)):
        starts = range(0, settings.plateau_circuits, max(1, AMPLITUDES_PER_SHARD >> qubits))
        for circuits in pairwise([*starts, settings.plateau_circuits]):
            name = f"{qubits}q-{circuits[0]}-to-{circuits[1]}"
            shard = {"qubits": qubits, "circuits": circuits}
            store = planner.study.compute.checkpoints
            outputs = planner.add("plateau", name, shard, resumable=True, checkpoints=store)
            shards.append(outputs["record"])
    return shards


def application_records(planner: Planner, *names: str) -> list[str]:
    """The records of those of `names` that the study runs."""
    records = []
    for name in (name for name in names if name in planner.study.applications.run):
        settings = planner.study.applications.model_dump(include=set(SETTINGS[name]))
        inputs = {"shards": _plateau_shards(planner)} if name == "barren-plateaus" else {}
        module = f"applications.experiments.{name.replace('-', '_')}"
        records.append(planner.add("application", name, settings, inputs, module)["record"])
    return records
