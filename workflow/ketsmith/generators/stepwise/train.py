"""Stage: train one stepwise generator, unless it has been trained."""

from pathlib import Path

import numpy as np

from ketsmith.data.reserve import reserved_targets
from ketsmith.data.target_file import exact_states
from ketsmith.files import Json, digest
from ketsmith.generators.stepwise.settings import Curriculum, stored_form
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import Store
from ketsmith.tasks.goal import Goal, Named


def kept_out_states(
    pool: Path, goal: Goal, named: Named | None, kept_out: Path | None
) -> np.ndarray:
    """A model of format version 1 comes with a file of its own states."""
    return exact_states([kept_out]) if kept_out else reserved_targets(pool, goal, named)


def states_digest(states: np.ndarray) -> str:
    return digest(sorted((states.view(float).round(9) + 0.0).tolist()))


def run(
    curriculum: Curriculum,
    goal: Goal,
    named: Named | None,
    pool: Path,
    kept_out: Path | None,
    manifest: Path,
    machine: Machine,
    store: Store,
) -> None:
    states = kept_out_states(pool, goal, named, kept_out)

    def train(folder: Path) -> Json:
        # Imported here so that a finished model returns without loading torch.
        from ketsmith.generators.stepwise.fit import fit

        return fit(curriculum, states, folder, manifest.with_name("loss.csv"), machine)

    identity = {"settings": stored_form(curriculum), "targets_kept_out": states_digest(states)}
    store.train_once(manifest, identity, train, generator="stepwise")
