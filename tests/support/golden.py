"""A study with a job of every costly stage, and the values by which its mathematics is known.

It shows that the rules put the pieces together as before. Training magnifies rounding, so a trained
model's own texts are left to `support.pins`, which pins the pieces.

`python -m support.golden FOLDER` prints the values of a finished study's results.
"""

import json
import re
import sys
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

DECIMAL = re.compile(r"-?\d+\.\d{4,}")  # a fitted angle, whose last digits may differ
TRAINING = {"epochs": 2, "batch_size": 6, "warmup_steps": 2, "learning_rate": 0.03}
TRAINING |= {"eval_steps": 5, "precision": "fp32"}
SETS = ["validation", "named"]  # with 5 targets, these are the whole reserve
STUDY = {
    "circuits": {
        "random": {"qubits": 2, "lengths": [1, 2], "pool": 100, "sizes": 40},
        "discrete": {"qubits": 2, "gates": ["h", "cx", "t"], "lengths": [1, 4], "pool": 100},
    },
    "base_models": {"tiny": {"source": "./base"}},
    "run": {"base": "tiny", "size": 40, "rank": 2},
    "training": TRAINING,
    "oracle": TRAINING,
    "stepwise": {"width": 16, "imitation_steps": 30, "practice_steps": 4},
    "sampling": {"targets": 5, "samples": 2, "repeats": 1, "top_p": 0.001},
    "experiments": {
        "scaling": [{}],
        "extra": [
            {"recipe": "oracle"},
            {"generator": "stepwise", "target_set": SETS},
            {"generator": ["random", "prefix", "nearest"]},
            {"generator": "product", "target_set": "haar"},
            {"generator": "exhaustive", "circuits": "discrete", "targets": 2},
        ],
    },
    "applications": {"plateau_qubits": [2, 3], "plateau_circuits": 3},
    "compute": {"device": "cpu", "gpus": 1, "threads": 1, "checkpoint_minutes": 0.0001},
}
# What the first release lacks.
LATER = {"recipe": "fidelity", "control": "no-pretraining", "learning_rate": 1e-3, "epochs": 1}
LATER |= {"batch_size": 12, "warmup_steps": 0, "precision": "fp32"}
MODEL = "thesis-tiny-random-2q-40-qasm-r2-seed0"
BESIDE_SAMPLES = [
    f"runs/{MODEL}/anatomy.json",
    "replies/tiny.json",
    "applications/gradients/3q-0-to-3.json",
]


def _hash(values):
    return sha256(repr(list(values)).encode()).hexdigest()[:16]


def _rounded(values):
    return np.round(np.ravel(values), 5).tolist()


def _of_samples(table, trained):
    index = table[["target_id", "repeat", "sample"]].to_numpy().tolist()
    if trained:
        return {"exact": _hash(index)}
    fitted = [float(angle) for text in table["text"] for angle in DECIMAL.findall(text)]
    return {
        "exact": _hash([index, *table["text"].str.replace(DECIMAL, "#", regex=True)]),
        "numbers": fitted,
    }


def _of_table(path):
    if "text" in (table := pd.read_parquet(path)):
        return _of_samples(table, trained=not path.parts[-3].startswith("baseline-"))
    if "input_ids" in table:
        return {"exact": _hash(ids.tolist() for ids in table["input_ids"])}
    found = {"numbers": _rounded(np.stack(table["state_re"] + table["state_im"]).sum(axis=0))}
    if "qasm" in table:
        found["exact"] = _hash(table["qasm"] + table["python"] + table["role"])
    return found


def _of_json(content):
    if "training" in content:
        return {"numbers": _rounded(content["training"]["train_loss"])}
    if "attention" in content:
        return {"numbers": _rounded(np.array(content["attention"])[:, -1, :8])}
    if "replies" in content:
        return {"exact": _hash(exchange["reply"] for exchange in content["replies"])}
    return {"numbers": _rounded(content["gradients"])}


def values_of(results):
    tables = ("pools/*", "datasets/*-40/*", "targets/*", "tokens/*", "samples/*/*/*")
    found = {
        path: _of_table(path) for pattern in tables for path in results.glob(f"{pattern}.parquet")
    }
    for pattern in ("runs/*/manifest.json", *BESIDE_SAMPLES):
        found |= {path: _of_json(json.loads(path.read_text())) for path in results.glob(pattern)}
    return {str(path.relative_to(results)): found[path] for path in sorted(found)}


def differences(found, golden):
    """Another machine's rounding may move a loss a little."""
    different = sorted(found.keys() ^ golden.keys())
    for name in found.keys() & golden.keys():
        ours, theirs = found[name], golden[name]
        same = ours.get("exact") == theirs.get("exact")
        same &= np.allclose(ours.get("numbers", 0), theirs.get("numbers", 0), rtol=0, atol=2e-3)
        if not same:
            different.append(name)
    return different


if __name__ == "__main__":
    rows = values_of(Path(sys.argv[1])).items()
    print("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rows) + "\n}")
