"""Stage: which targets may a stepwise generator have seen? Its lessons are drawn again to tell."""

from pathlib import Path

import numpy as np
import torch

from ketsmith.data.target_file import exact_states
from ketsmith.files import write_json
from ketsmith.generators.stepwise.lessons import TOO_CLOSE, Lessons, lesson_stream
from ketsmith.generators.stepwise.policy import Policy
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.generators.stepwise.train import kept_out_states
from ketsmith.progress import Progress
from ketsmith.quantum.overlaps import SAME_STATE, nearest
from ketsmith.tasks.goal import Goal, Named


def seen_in_lessons(curriculum: Curriculum, kept_out: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Whether each state is as close to one that was imitated as those kept out never are."""
    exposed = np.flatnonzero(nearest(states, kept_out)[1] <= SAME_STATE)
    seen = np.zeros(len(states), dtype=bool)
    if not len(exposed):
        return seen
    lessons = Lessons(Policy(curriculum.family, curriculum.width), kept_out)
    wanted = torch.as_tensor(states[exposed], dtype=torch.complex64)
    steps = curriculum.imitation_steps + curriculum.practice_steps
    progress = Progress(steps, "steps")
    for step in range(steps):
        overlaps = lessons.imitated(lesson_stream(curriculum.seed, step))[0] @ wanted.mH
        closest = (overlaps.real.square() + overlaps.imag.square()).amax(0)
        seen[exposed] |= closest.numpy() >= TOO_CLOSE
        progress.advance()
    return seen


def run(
    curriculum: Curriculum,
    goal: Goal,
    named: Named | None,
    target_sets: list[str],
    pool: Path,
    kept_out: Path | None,
    targets: list[Path],
    seen: Path,
) -> None:
    sets = [exact_states([path]) for path in targets]
    reserve = kept_out_states(pool, goal, named, kept_out)
    flags = seen_in_lessons(curriculum, reserve, np.vstack(sets))
    parts = np.split(flags, np.cumsum([len(states) for states in sets])[:-1])
    ids = [np.flatnonzero(part).tolist() for part in parts]
    write_json(seen, {"seen": dict(zip(target_sets, ids, strict=True))})
