"""Whatever befalls a study, its results end up as a build from scratch makes them."""

import os
import random
import shutil
import time

import pandas as pd
import pytest
from support.project import Project

pytestmark = pytest.mark.slow
ROUNDS, EVENTS_PER_ROUND = 3, 5
STATES = ["|00> + |11>", "1, 2, 3, 4", "|01>", "1, 0, 0, -1", "1, 1, 1, 1i"]


def made_files(project):
    skipped = ("logs", ".lock", ".csv", "checkpoint.safetensors", "training.json", "adapter")
    files = (path for path in (project.folder / "results").rglob("*") if path.is_file())
    kept = [
        path
        for path in files
        if not any(part in str(path.relative_to(project.folder)) for part in skipped)
    ]
    return sorted(path for path in kept if "revisions" not in path.parts and path.name != "lock")


def edit_the_config(project, rng):
    project.configure(
        **rng.choice(
            [
                {"sampling": {"top_p": rng.choice([0.001, 0.002])}},
                {"sampling": {"targets": rng.randint(3, 12)}},
                {"sampling": {"repeats": rng.randint(1, 2)}},
                {"compute": {"shards": rng.randint(1, 2)}},
                {"training": {"learning_rate": rng.choice([0.01, 0.03])}},
                {"seed": rng.randint(0, 1)},
            ]
        )
    )


def edit_the_targets(project, rng):
    (project.folder / "own.txt").write_text("\n".join(rng.sample(STATES, 2)))


def edit_the_code(project, rng):
    path, constant, values = rng.choice(
        [
            ("llm/training/learner.py", "MAX_GRADIENT_NORM", [1.0, 0.01]),
            ("data/pool.py", "DRAWS_PER_BATCH", [2000, 1000]),
            ("progress.py", "SECONDS_BETWEEN_LINES", [20, 30]),
        ]
    )
    with (project.folder / "workflow/ketsmith" / path).open("a") as file:
        file.write(f"\n{constant} = {rng.choice(values)}\n")


def delete_a_file(project, rng):
    rng.choice(made_files(project)).unlink()


def delete_a_folder(project, rng):
    folders = [path for path in sorted(project.results.iterdir()) if path.is_dir()]
    shutil.rmtree(rng.choice([*folders, project.folder / ".snakemake"]), ignore_errors=True)


def truncate_a_file(project, rng):
    os.truncate(path := rng.choice(made_files(project)), path.stat().st_size // 2)


def copy_the_project(project, rng):
    """As `cp -r` does, which gives each file a new time in no useful order."""
    project.folder.rename(old := project.folder.with_name("old"))
    shutil.copytree(old, project.folder, copy_function=shutil.copy)
    shutil.rmtree(old)


def make_only_the_data(project, rng):
    project.snakemake("datasets")


def kill_a_run(project, rng):
    snakemake = project.start("snakemake", "scores", "-c2", "--config", "study=tiny")
    time.sleep(rng.uniform(3, 10))
    project.kill_all()
    snakemake.wait()
    shutil.rmtree(project.folder / ".snakemake/locks", ignore_errors=True)  # as --unlock does


EVENTS = [
    *(edit_the_config, edit_the_config, edit_the_targets, edit_the_code, delete_a_file),
    *(delete_a_folder, truncate_a_file, copy_the_project, make_only_the_data, kill_a_run),
]


def outcome(project):
    paths = [project.results / "summary.csv", *sorted(project.results.glob("scores/*"))]
    tables = (pd.read_csv(p) if p.suffix == ".csv" else pd.read_parquet(p) for p in paths)
    return [table.drop(columns="seconds").to_csv() for table in tables]


@pytest.mark.parametrize("seed", os.environ.get("KETSMITH_SEQUENCES", "0").split())
def test_any_sequence_of_events_ends_as_a_build_from_scratch(seed, unbroken, tmp_path):
    rng, project, history = random.Random(seed), unbroken.copy(tmp_path / "lived"), []
    edit_the_targets(project, rng)
    project.configure(
        target_sets={"own": "own.txt"},
        sampling={"targets": 12},
        experiments={"extra": [{"generator": "nearest", "target_set": "own"}]},
    )
    events = []
    while len(events) < ROUNDS * EVENTS_PER_ROUND:
        events += rng.sample(EVENTS, len(EVENTS))
    for number in range(ROUNDS):
        for event in events[number * EVENTS_PER_ROUND :][:EVENTS_PER_ROUND]:
            history.append(event.__name__)
            event(project, rng)
        # Named, as Snakemake would not make a deleted file again that nothing needs.
        scores = [job.outputs["scores"] for job in project.jobs("scores") if job.stage == "score"]
        project.snakemake("scores", *scores)
        assert project.stale("scores") == set(), history

        fresh = Project(tmp_path / f"fresh-{number}", "tiny")
        shutil.copytree(
            project.folder, fresh.folder, ignore=shutil.ignore_patterns("results", ".snakemake")
        )
        fresh.build_in_one_process("scores")
        assert outcome(project) == outcome(fresh), history
