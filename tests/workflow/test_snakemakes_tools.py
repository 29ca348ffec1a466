"""Snakemake's own options and directives mean what its manual says."""

import re

import pandas as pd
import pytest
from support.project import Project

pytestmark = pytest.mark.slow
RUN = "thesis-tiny-random-2q-40-qasm-r2-seed0"
OWN_RULE = """

rule note:
    input: "results/tiny/summary.csv"
    output: "{model}.txt"
    params: word="one"
    shell: "echo {params.word} > {output}"
"""
AS_A_MODULE = """
module first:
    snakefile: "workflow/Snakefile"
    config: {"study": "tiny"}
    prefix: "a"

module second:
    snakefile: "workflow/Snakefile"
    config: {"study": "tiny", "seed": 1}
    prefix: "b"

use rule * from first as first_*
use rule * from second as second_*
"""


def test_a_users_rule_keeps_its_usual_triggers(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    with (tmp_path / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULE)
    project.snakemake("mine.txt")
    project.replace("Snakefile", '"one"', '"two"')
    assert "mine.txt" in project.snakemake("mine.txt", "--list-changes", "params").splitlines()
    assert "1 of 1 steps" in project.snakemake("mine.txt")
    assert (tmp_path / "mine.txt").read_text() == "two\n"


def test_the_workflow_serves_as_a_module_under_a_prefix(tiny):
    (tiny.folder / "Snakefile").write_text(AS_A_MODULE)
    (tiny.folder / "own.txt").write_text("|00> + |11>")
    lines = [{"generator": "nearest", "target_set": ["validation", "own"]}]
    tiny.configure(target_sets={"own": "own.txt"}, experiments={"scaling": [], "extra": lines})
    tables = [f"{prefix}/results/tiny/tables/all-runs.csv" for prefix in "ab"]
    tiny.snakemake(*tables)
    one, other = (pd.read_csv(tiny.folder / table)["max_fidelity"].tolist() for table in tables)
    assert len(one) == 2
    assert one != other
    assert tiny.stale(*tables) == set()
    everything = tiny.jobs("first_all")
    assert {path[:2] for job in everything for path in job.outputs.values()} == {"a/"}


def test_forcing_trains_and_samples_again_and_keeps_the_old_weights(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    before, old = project.stored(), project.manifest(RUN)["weights"]
    output = project.snakemake("scores", "--forcerun", "train_model")
    assert re.search(rf"- {RUN} \([\d.]+ GPU-hours\), because it is forced", output)
    assert "from step 0" in output
    assert project.manifest(RUN)["weights"] == f"{old}-2"
    assert before.items() <= project.stored().items()
    assert project.stale("scores") == set()

    before = project.stored()
    project.snakemake("scores", "--forcerun", "sample_model")
    renewed = {path.suffix for path, _ in before.items() - project.stored().items()}
    assert renewed == {".parquet"}


def test_list_changes_agrees_with_a_dry_run(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)

    def listed():
        kinds = ("params", "code", "input")
        printed = {kind: project.snakemake("scores", "--list-changes", kind) for kind in kinds}
        return {k: sorted(re.findall(r"^results/tiny/(\w+)", printed[k], re.M)) for k in kinds}

    assert listed() == {"params": [], "code": [], "input": []}
    project.configure(sampling={"top_p": 0.5})
    project.replace("workflow/ketsmith/evaluation/score_run.py", "= 2500", "= 2000")
    (project.results / "summary.csv").write_text("edited")
    assert listed() == {"params": ["samples", "summary"], "code": ["scores"], "input": ["summary"]}
    assert {job.split("/")[0] for job in project.stale("scores")} == {"sample", "score", "summary"}
    assert "top_p went from 0.001 to 0.5" in project.snakemake("scores", "--dry-run")


def test_plan_does_not_depend_on_what_snakemake_prints(tmp_path):
    project = Project.create(tmp_path)
    quiet = project.ketsmith("plan", "--quiet", "rules")
    assert quiet == project.ketsmith("plan")
    assert int(re.search(r"has (\d+) jobs to run", quiet)[1]) > 100
