"""Stage: which targets has the policy imitated? Its random circuits are drawn again to tell."""

from pathlib import Path

import numpy as np

from ketsmith.data.reserve import reserved_targets
from ketsmith.data.target_file import exact_states
from ketsmith.files import write_json
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.seeds import stream
from ketsmith.tasks.goal import Goal, Named
from ketsmith.tasks.unitary.stepwise.lessons import Lessons, among_relabelled
from ketsmith.tasks.unitary.stepwise.policy import Policy


def run(
    curriculum: Curriculum,
    goal: Goal,
    named: Named,
    target_sets: list[str],
    pool: Path,
    kept_out: None,
    targets: list[Path],
    seen: Path,
) -> None:
    reserve, found = reserved_targets(pool, goal, named), {}
    lessons = Lessons(Policy(curriculum.family, curriculum.width), reserve)
    for name, path in zip(target_sets, targets, strict=True):
        wanted = exact_states([path])
        met, is_wanted = np.zeros(len(wanted), dtype=bool), among_relabelled(wanted)
        if not lessons.is_kept_out(wanted).all():
            for step in range(curriculum.imitation_steps + curriculum.practice_steps):
                imitated = lessons.vectors(lessons.walks(stream(curriculum.seed, step)).unitaries)
                if (hits := is_wanted(imitated)).any():
                    met |= among_relabelled(imitated[hits])(wanted)
        found[name] = np.flatnonzero(met).tolist()
    write_json(seen, {"seen": found})
