"""Which runs are the thesis's own experiment, and so may settle one of its claims."""

from collections.abc import Collection, Mapping
from typing import Any

from ketsmith.evaluation.labels import Labels
from ketsmith.report.published import SAMPLES

LLAMA = "llama3-8b-instruct"
FEWEST_TARGETS = 100  # as in its smallest experiment
_SAMPLING = {"drawn_like": "thesis", "samples": SAMPLES}
_MODEL = {
    **{"published_as": LLAMA, "recipe": "thesis", "prompt": "full", "tokens": "base", "rank": 16},
    **{"epochs": 10, "learning_rate": 2e-4, "warmup_steps": 250, "decay": "cosine"},
    **{"loss_on": "all", "decoding": "top-p", "top_p": 0.9, "temperature": 1},
}
_SIZES, _BATCHES = {2: 25_000, 3: 75_000, 4: 100_000}, {2: 64, 3: 32, 4: 16}
# For each label that an experiment varies, its values there. None stands for any.
Varied = Mapping[str, Collection[Any] | None]


def as_in_thesis(run: Labels, varied: Varied) -> bool:
    usual: dict[str, Any] = dict(_SAMPLING)
    if run.generator == "llm":
        usual |= _MODEL | {"alpha": 4 * (run.rank or 0), "size": _SIZES.get(run.qubits)}
        usual["batch_size"] = _BATCHES.get(run.qubits)
    elif run.generator != "random":
        return False
    allowed = {name: varied.get(name, [value]) for name, value in usual.items()}
    alike = all(values is None or getattr(run, name) in values for name, values in allowed.items())
    return alike and run.targets >= FEWEST_TARGETS
