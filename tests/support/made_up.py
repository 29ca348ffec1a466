"""Results with made-up scores, whose answers are known."""

from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from ketsmith.generators.registry import generator_named, look_of
from ketsmith.parquet import write_table
from ketsmith.report.results import Result
from ketsmith.study.sections import tunable

# The thesis's own run on 2 qubits.
LLAMA = {
    **{"generator": "llm", "recipe": "thesis", "control": "none", "seed": 0},
    **{"base": "llama", "model": "meta/llama", "published_as": "llama3-8b-instruct"},
    **{"dataset": "random-2q-25k", "size": 25_000, "prompt": "full", "tokens": "base"},
    **{"rank": 16, "alpha": 64, "epochs": 10, "learning_rate": 2e-4, "warmup_steps": 250},
    **{"decay": "cosine", "batch_size": 64, "loss_on": "all"},
    **{"decoding": "top-p", "top_p": 0.9, "temperature": 1.0},
}
SMALL = LLAMA | {"base": "small", "model": "some/small", "published_as": None}
OURS = SMALL | {"recipe": "fidelity", "prompt": "pauli", "tokens": "angles", "epochs": 2}
OURS |= {"dataset": "lean-2q-25k"}
USUAL = {"circuits": "random", "qubits": 2, "language": "qasm", "drawn_like": "thesis"}
USUAL |= {"target_set": "validation", "targets": 100, "samples": 50, "repeats": 1}


class Maker:
    def __init__(self, folder):
        self.folder, self.numbers = folder, count()

    def __call__(self, fidelity, kind, cx=0, seen=False, scores=None, **labels):
        """`fidelity`, `cx`, `seen` and any `scores` are spread over targets by samples. `kind` is
        a generator's name, or a model's labels."""
        if isinstance(kind, str):
            traits = generator_named(kind)
            kind = {"generator": kind, "method": traits.label}
            kind |= {"samples": 1} if traits.one_circuit else {}
        labels = USUAL | kind | labels
        control = "" if labels.get("control") in (None, "none") else f", {labels['control']}"
        labels.setdefault("method", f"{labels.get('base')}, {labels.get('recipe')} recipe{control}")
        shape, run = (labels["targets"], labels["samples"]), f"run{next(self.numbers)}"
        target, sample = np.indices(shape)
        columns = {
            **{"target_set": labels["target_set"], "target_id": target, "sample": sample},
            **{"repeat": 0, "fidelity": fidelity, "exact_fidelity": fidelity, "seen": seen},
            **{"cx": cx, "gates": 5, "two_qubit_depth": cx, "valid": True, "seconds": 0.1},
            **{"within_rules": True, "broken_rules": "", "only_allowed_gates": True},
            **{"other_fidelity": 0.25, "prefix_fidelity": np.nan, "simulator_calls": 0},
            **(scores or {}),
        }
        table = pd.DataFrame({k: np.broadcast_to(v, shape).ravel() for k, v in columns.items()})
        write_table(path := self.folder / f"{run}.parquet", pa.Table.from_pandas(table))
        settings = {name: labels.pop(name, None) for name in tunable()}
        look = look_of(labels["generator"], labels.get("recipe"), labels.get("control"))
        labels |= {"settings": settings, "look": look}
        return Result(run=run, **labels, scores_file=path, targets_file=self.folder / "targets")


def by_target(*values, targets=100):
    """The values in turn, as a column."""
    return np.resize(values, targets)[:, None]


def gate_set(like, qubits, unique, repeats, **labels):
    """A measured dataset. `unique` and `repeats` give its expressibility by the bins."""
    lengths = range(2, 13) if like == "furrutter" else range(qubits, 11 * qubits, qubits)
    usual = {"circuits": like, "gate_set_like": like, "lengths": list(lengths), "asked": 25_000}
    usual |= {"dataset": f"{like}-{qubits}q", "gates": ["h"], "hadamard_layer": False}
    scan = [{"bins": n, "value": unique(n), "with_repeats": repeats(n)} for n in range(10, 101)]
    values = {"qubits": qubits, "counts": [1] * 75, "scan": scan, "value": unique(75)}
    values |= {"records": 75, "standard_error": 0.01, "pairwise": 0.1, "drawn_again": 1000}
    values["entanglement"] = labels.pop("entanglement", 0.5)
    return usual | labels, values
