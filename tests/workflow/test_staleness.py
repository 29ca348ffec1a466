"""A table of edits against the exact set of jobs that rerun."""

import os
import shutil
import time
from fnmatch import fnmatch

import pytest
import yaml

CODE = "workflow/ketsmith/"
NEW_CODE = "\nUNUSED = 1\n"
# The figures and tables that read a language model's scores.
READERS = [
    *("figure/2.6-*", "figure/3.1-*", "figure/3.3-*", "figure/3.4-*", "table/3.[1-5]-*"),
    *("table/tokenization", "table/decoding", "table/gate-constraints", "table/all-runs"),
    *("figure/at-a-glance", "figure/difficulty", "figure/simulator-calls", "table/generators"),
    *("table/paired-differences", "table/named-states", "table/prompt-reading"),
    *("table/oracle-controls", "summary/summary", "report/*"),
]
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


def rewrite_an_input(project):
    append("results/smoke/expressibility/furrutter-3q-all.json", " ")(project)


TOP_K = ["*/*-top-k*", "table/decoding", "table/all-runs", "summary/summary", "report/*"]
ALL_BELOW_DATA = [
    "*",
    "!fetch/*",
    "!probe/*",
    "!targets/haar*",
    "!targets/named*",
    "!synthesise/haar*",
]
ALL_BELOW_DATA += ["!propose/*product*/haar/*", "!propose/*product*/named/*"]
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
        append(CODE + "report/figures/attention.py", NEW_CODE),
        ["figure/2.2-*", "report/*"],
    ),
    "the plots' style": (append(CODE + "report/plotting.py", NEW_CODE), ["figure/*", "report/*"]),
    "top-p": (
        configure(sampling={"top_p": 0.8}),
        ["sample/*seed0/*", "score/*pythia*seed0", *READERS],
    ),
    "top-k, with the metadata lost": (lose_metadata_and_edit, TOP_K),
    "the sampler's code": (
        append(CODE + "generators/llm/next_token.py", NEW_CODE),
        ["sample/*", "probe/*", "score/*pythia*", *READERS],
    ),
    "the scorer's code": (
        append(CODE + "evaluation/score.py", NEW_CODE),
        ["score/*", "table/leak", *READERS],
    ),
    "a module that the scorer imports": (
        append(CODE + "evaluation/read_python.py", NEW_CODE),
        ["score/*", "table/leak", *READERS],
    ),
    "an input's content": (rewrite_an_input, ["table/3.7-*", "report/*"]),
    "the generator's code": (append(CODE + "data/random_circuits.py", NEW_CODE), ALL_BELOW_DATA),
    "the gate set": (
        configure(circuits={"random": {"gates": ["rx", "ry", "h", "cx"]}}),
        [
            *ALL_BELOW_DATA,
            *("!*furrutter*", "!*selig*", "!*discarded*", "!*literal*"),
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


OVERVIEWS = {"table/all-runs", "figure/loss-curves", "summary/summary", "report/report"}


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
    edit = append(CODE + "generators/llm/learner.py", NEW_CODE)
    edit(smoke)
    assert smoke.stale() >= matching(all_jobs, ["train/*"])
    smoke.ketsmith("accept", "train")
    assert smoke.stale() == set()
    edit(smoke)
    assert smoke.stale() >= matching(all_jobs, ["train/*"])


def stored(project):
    files = project.checkpoints("*/*/*.safetensors") + project.checkpoints("*/*/*.parquet")
    return {path: path.stat().st_mtime_ns for path in files}


def test_undoing_an_edit_retrains_nothing(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    (scores,) = project.results.glob("scores/*.parquet")
    before = scores.read_bytes()
    project.configure(training={"epochs": 1})
    project.snakemake("models")
    after_edit = stored(project)
    assert len(project.checkpoints("models/*")) == 2
    project.configure(training={"epochs": 3})
    project.snakemake("scores")
    assert (stored(project), scores.read_bytes()) == (after_edit, before)


def test_data_that_is_rebuilt_with_the_same_content_retrains_nothing(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    before = stored(project)
    append(CODE + "data/random_circuits.py", NEW_CODE)(project)
    assert "already trained" in project.snakemake("scores")
    assert stored(project) == before
    assert project.stale("scores") == set()
