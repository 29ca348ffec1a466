"""A table of edits against the exact set of jobs that rerun."""

import os
import re
import shutil
import time
from fnmatch import fnmatch

import pandas as pd
import pytest
import yaml
from support.project import Project, wait_for

pytestmark = pytest.mark.slow
CODE = "workflow/ketsmith/"
NEW_CODE = "\nUNUSED = 1\n"
UNITARY_ITEMS = ["table/*-unitaries", "figure/exact-by-length", "table/generators-unitary"]
# The figures and tables that read a language model's scores.
READERS = [
    *("figure/2.6-*", "figure/3.1-*", "figure/3.3-*", "figure/3.4-*", "table/3.[1-5]-*"),
    *("table/tokenization", "table/decoding", "table/gate-constraints", "table/all-runs"),
    *("figure/at-a-glance", "figure/difficulty", "figure/simulator-calls", "table/generators"),
    *("table/paired-differences", "table/prompt-reading", "table/entangled-targets"),
    *("table/claims", "figure/cost-in-*", "figure/forest-plot", "table/examples"),
    *("table/oracle-controls", "summary/summary", "report/*"),
    *UNITARY_ITEMS,
]
GATE_SET_READERS = ["table/3.7-*", "figure/expressibility-by-bins", "table/claims", "report/*"]
FIDELITY_READERS = ["table/oracle-controls", "table/all-runs", "figure/loss-curves"]
FIDELITY_READERS += ["summary/summary", "report/*"]
RANK_3 = "thesis-pythia-14m-random-2q-40-qasm-r3-seed0"


def append(path, text):
    def edit(project):
        with (project.folder / path).open("a") as file:
            file.write(text)

    return edit


def configure(**changes):
    return lambda project: project.configure(**changes)


def touch_everything(project):
    paths = [path for path in project.folder.rglob("*") if ".snakemake" not in path.parts]
    for age, path in enumerate(sorted(paths)):
        os.utime(path, (time.time() - age / 1000,) * 2)


def comment_everything(project):
    for pattern in ("workflow/**/*.py", "workflow/**/*.smk", "*/*.yaml"):
        for path in project.folder.glob(pattern):
            path.write_text(path.read_text().replace('"""Stage: ', '"""Step: ') + "# A comment.\n")


def reorder_keys(project):
    def backwards(value):
        return (
            {k: backwards(value[k]) for k in reversed(value)} if isinstance(value, dict) else value
        )

    path = project.folder / "config/smoke.yaml"
    config = backwards(yaml.safe_load(path.read_text()))
    config["circuits"]["random"]["gates"].reverse()
    for grids in config["experiments"].values():
        grids[:] = map(backwards, grids)
    path.write_text(yaml.safe_dump(config, sort_keys=False))


def lose_metadata_and_edit(project):
    shutil.rmtree(project.folder / ".snakemake")
    project.configure(sampling={"top_k": 7})


def overwrite_scores(project):
    literal, other = sorted(project.results.glob("scores/baseline-nearest-*"))
    shutil.copy2(other, literal)


def edit_plumbing(project):
    project.replace(CODE + "progress.py", "LINES = 20", "LINES = 5")
    project.replace(CODE + "jobs/locks.py", "let it finish", "wait for it")
    project.replace(CODE + "llm/training/fitting.py", "lower learning_rate", "go slower")


def copy_and_edit(project):
    touch_everything(project)
    shutil.rmtree(project.results / "base_models")
    project.configure(sampling={"top_p": 0.8})


TOP_K = ["*/*-top-k*", "table/decoding", "table/claims", "table/all-runs", "summary/summary"]
TOP_K += ["report/*"]
ALL_BELOW_DATA = [
    "*",
    "!fetch/*",
    "!forget/*",
    "!probe/*",
    "!targets/haar*",
    "!targets/*named*",
    "!synthesise/haar*",
]
ALL_BELOW_DATA += [
    "!applica*",
    "!plateau/*",
    "!*/applications",
    "!table/warm-start",
    "!table/classifiers",
]
ALL_BELOW_DATA += [
    f"!figure/{name}" for name in ("shot-*", "vqe-*", "barren-*", "*-regions", "hhl-*")
]
EDITS = {
    "nothing": (lambda project: None, []),
    "touch": (touch_everything, []),
    "comments and docstrings": (comment_everything, []),
    "reordered keys": (reorder_keys, []),
    "lost metadata": (lambda project: shutil.rmtree(project.folder / ".snakemake"), []),
    "partition and time limit": (configure(site={"gpu_partition": "x", "time_limit_hours": 1}), []),
    "hardware": (configure(compute={"gpus": 1, "gpu_memory_gb": 40, "threads": 3}), []),
    "a plot's code": (
        append(CODE + "report/thesis/attention.py", NEW_CODE),
        ["figure/2.2-*", "report/*"],
    ),
    "the plots' style": (append(CODE + "report/plotting.py", NEW_CODE), ["figure/*", "report/*"]),
    "top-p": (
        configure(sampling={"top_p": 0.8}),
        ["sample/*seed0/*", "score/*pythia*seed0", *READERS],
    ),
    "top-k, with the metadata lost": (lose_metadata_and_edit, TOP_K),
    "the sampler's code": (
        append(CODE + "llm/sampling/next_token.py", NEW_CODE),
        ["sample/*", "probe/*", "score/*pythia*", *READERS],
    ),
    "one recipe's loss": (
        append(CODE + "recipes/fidelity/loss.py", NEW_CODE),
        ["train/fidelity-*", "sample/fidelity-*", "score/fidelity-*", *FIDELITY_READERS],
    ),
    "one recipe's prompt": (
        append(CODE + "recipes/fidelity/prompt.py", NEW_CODE),
        ["unreserved/*", "encode/*unreserved*", "*/fidelity-*", *FIDELITY_READERS],
    ),
    "the scorer's code": (
        append(CODE + "evaluation/score_run.py", NEW_CODE),
        ["score/*", "table/leak", "table/named-states", *READERS],
    ),
    "a module that the scorer imports": (
        append(CODE + "replies/python/reader.py", NEW_CODE),
        ["score/*", "table/leak", "table/named-states", *READERS],
    ),
    "an edited output": (
        append("results/smoke/expressibility/furrutter-3q-all.json", " "),
        ["expressibility/furrutter-*", *GATE_SET_READERS],
    ),
    "an edited summary": (append("results/smoke/summary.csv", "\n"), ["summary/summary"]),
    "a scores file overwritten by another": (
        overwrite_scores,
        [
            "score/*nearest-on-literal*",
            "table/leak",
            "table/all-runs",
            "summary/summary",
            "report/*",
        ],
    ),
    "a truncated pool": (
        lambda project: os.truncate(project.results / "pools/selig-2q.parquet", 100),
        ["*/selig-2q*", *GATE_SET_READERS],
    ),
    "a log interval and a message": (edit_plumbing, []),
    "top-p, in a copy without its base model": (
        copy_and_edit,
        ["sample/*seed0/*", "score/*pythia*seed0", *READERS],
    ),
    "the generator's code": (append(CODE + "data/random_circuits.py", NEW_CODE), ALL_BELOW_DATA),
    "the gate set": (
        configure(circuits={"random": {"gates": ["rx", "rz", "h", "cx"]}}),
        [
            *ALL_BELOW_DATA,
            *("!*furrutter*", "!*selig*", "!*discarded*", "!*literal*"),
            *(f"!{pattern}" for pattern in ["*unitaries*", *UNITARY_ITEMS[1:]]),
            "!table/leak",
            "!table/gate-constraints",
        ],
    ),
}


@pytest.fixture(scope="module")
def all_jobs(finished_smoke):
    return finished_smoke.stale("--forceall")


def matching(jobs, patterns):
    chosen = set()
    for pattern in patterns:
        found = {job for job in jobs if fnmatch(job, pattern.lstrip("!"))}
        assert found, pattern
        chosen = chosen - found if pattern.startswith("!") else chosen | found
    return chosen


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_reruns_exactly_what_it_makes_stale(name, smoke, all_jobs):
    edit, patterns = EDITS[name]
    edit(smoke)
    assert smoke.stale() == matching(all_jobs, patterns)


def jobs_of_run(run):
    return {f"train/{run}", f"sample/{run}/validation/shard-1-of-1", f"score/{run}"}


OVERVIEWS = {
    "table/all-runs",
    "figure/loss-curves",
    "table/claims",
    "summary/summary",
    "report/report",
}


def test_one_runs_rank_reruns_that_run_and_what_reads_it(smoke):
    smoke.configure(experiments={"ranks": [{"rank": [3, 4]}], "extra": [{"rank": 2}]})
    assert smoke.stale() == jobs_of_run(RANK_3) | OVERVIEWS | {"table/3.3-lora-rank"}


def test_a_new_size_runs_its_own_jobs_and_what_reads_them(smoke):
    smoke.configure(experiments={"sizes": [{"language": "python", "qubits": 4, "size": [40, 80]}]})
    data = {"dataset/random-4q-80", "encode/pythia-14m-random-4q-80-python"}
    run = jobs_of_run("thesis-pythia-14m-random-4q-80-python-r4-seed0")
    assert smoke.stale() == data | run | OVERVIEWS | {"figure/3.4-dataset-size"}


def test_a_new_base_model_runs_its_own_jobs_and_what_reads_them(smoke):
    grid = {"base": ["pythia-14m", "new"], "rank": 2, "targets": 2, "samples": 2}
    smoke.configure(
        base_models={"new": {"source": "some/model"}}, experiments={"base_models": [grid]}
    )
    data = {"fetch/new", "encode/new-random-2q-40-qasm"}
    run = jobs_of_run("thesis-new-random-2q-40-qasm-r2-seed0")
    assert smoke.stale() == data | run | OVERVIEWS | {"table/3.1-base-models"}


def test_one_table_needs_only_its_own_runs(smoke):
    smoke.configure(training={"learning_rate": 1e-3})
    run = jobs_of_run("thesis-pythia-14m-random-2q-40-qasm-r2-seed0")
    assert smoke.stale("results/smoke/tables/3.1-base-models.csv") == run | {
        "table/3.1-base-models"
    }


def test_an_accepted_refactor_reruns_nothing_and_the_next_edit_does(smoke, all_jobs):
    edit = append(CODE + "llm/training/learner.py", NEW_CODE)
    edit(smoke)
    assert smoke.stale() >= matching(all_jobs, ["train/*"])
    smoke.ketsmith("accept", "train")
    assert smoke.stale() == set()
    edit(smoke)
    assert smoke.stale() >= matching(all_jobs, ["train/*"])


def test_more_targets_and_ones_own_train_nothing(smoke):
    (smoke.folder / "own.txt").write_text("1, 1i, 1, 1i\n1, 2, 3, 4")
    smoke.configure(sampling={"targets": 5}, target_sets={"own": "own.txt"})
    stages = {job.partition("/")[0] for job in smoke.stale()}
    assert {"sample", "seen"} <= stages
    assert not {"oracle", "unreserved", "encode", "train", "stepwise"} & stages
    # The first state is one gate from the opening one, so every training meets it.
    smoke.snakemake(scores := "results/smoke/scores/stepwise-random-2q-seed0.parquet")
    own = pd.read_parquet(smoke.folder / scores).query("target_set == 'own'")
    assert own.groupby("target_id")["seen"].all().tolist() == [True, False]


def test_a_retraining_is_announced_and_can_be_stopped_and_accepted(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    before = project.stored()
    append(CODE + "llm/training/learner.py", NEW_CODE)(project)
    snakemake = project.start("snakemake", "scores", "-c1", "--config", "study=tiny")
    wait_for(project.checkpoints)
    project.kill_all()
    announced = r"- thesis-tiny-\S+ \([\d.]+ GPU-hours\), because its code changed"
    assert re.search(announced, snakemake.communicate()[0])
    project.snakemake("--unlock")
    assert "Accepted" in project.ketsmith("accept", "train")
    output = project.snakemake("models", "scores")
    assert "already trained" in output
    assert "trained again" not in output
    assert project.stored() == before


def test_a_licence_beside_a_base_model_or_a_move_reruns_nothing(unbroken, model_folder, tmp_path):
    project = unbroken.copy(tmp_path / "here")
    shutil.copytree(model_folder, project.folder / "base")
    project.configure(base_models={"tiny": {"source": "./base"}})
    assert "already trained" in project.snakemake("models")
    (project.folder / "base/LICENSE.txt").write_text("MIT")
    project = Project(project.folder.rename(tmp_path / "there"), "tiny")
    assert project.stale("models") == set()
    project.configure(sampling={"top_p": 0.002})
    project.snakemake("scores")
    assert "already trained" in project.snakemake("models", "--forcerun", "fetch_base_model")


def test_undoing_an_edit_retrains_nothing(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    (scores,) = project.results.glob("scores/*.parquet")
    before = scores.read_bytes()
    project.configure(training={"epochs": 1})
    project.snakemake("models")
    after_edit = project.stored()
    assert len(project.checkpoints("models/*")) == 2
    project.configure(training={"epochs": 3})
    project.snakemake("scores")
    assert (project.stored(), scores.read_bytes()) == (after_edit, before)


def test_data_that_is_rebuilt_with_the_same_content_retrains_nothing(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    before = project.stored()
    append(CODE + "data/random_circuits.py", NEW_CODE)(project)
    assert "already trained" in project.snakemake("scores")
    assert project.stored() == before
    assert project.stale("scores") == set()
