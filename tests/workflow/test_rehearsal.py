"""`make rehearse`: the thesis study, cut down, on a Slurm that gets in its way, and on a
workstation."""

import os
import shutil
import sys

import yaml
from support.models import write_llama
from support.project import REPOSITORY, Project, wait_for
from support.slurm import PROFILE, running_cluster
from support.vocabularies import write_code_llama_tokenizer
from support.workstation import Workstation

from ketsmith.checks.findings import read_findings
from ketsmith.files import read_json

MINUTES_ALLOWED = 1.99
LONG = "oracle-llama-3-8b-random-2q-40-qasm-r4-seed0"
# A stand-in. Like a container, it has a `python` of its own, and none of the host's commands.
APPTAINER = """#!/bin/sh
[ "$1" = --version ] && exec echo apptainer version 1.4.5
echo "$@" >> apptainer.calls
while [ "$1" != ketsmith.sif ]; do shift; done
shift
PATH=$PWD/ketsmith.sif exec "$@"
"""


def cut_down(project):
    """Smoke's sizes and some of its experiments, with the thesis's precision, GPUs and shards."""
    smoke = yaml.safe_load((REPOSITORY / "config/smoke.yaml").read_text())
    del smoke["run"]["base"]
    for recipe in ("training", "oracle", "fidelity"):
        del smoke[recipe]["precision"]
    smoke["oracle"] |= {"epochs": 4000, "eval_steps": 500}  # longer than the time limit
    smoke["experiments"] = {name: [] for name in smoke["experiments"]} | {
        "scaling": smoke["experiments"]["scaling"],
        "sizes": smoke["experiments"]["sizes"],
        "comparison": [
            {"generator": ["random", "stepwise"], "target_set": "validation"},
            {"recipe": ["oracle", "untrained"], "target_set": "validation"},
            {"recipe": "fidelity", "qubits": 4, "target_set": "validation"},  # on two processes
        ],
    }
    smoke["sampling"]["reply_tokens"] = 20
    smoke["applications"]["run"] = ["vqe", "barren-plateaus"]
    write_llama(project.folder / "llama", write_code_llama_tokenizer, num_hidden_layers=2)
    smoke["base_models"] = {"llama-3-8b": {"source": "./llama"}}
    smoke["compute"] = {"device": "auto", "threads": 1}
    project.configure(**smoke)


def test_a_cut_down_thesis_goes_from_the_check_to_its_report(tmp_path):
    with running_cluster() as cluster:
        project = Project.create(tmp_path, "thesis")
        cut_down(cluster.adopt(project, time_limit_hours=MINUTES_ALLOWED / 60))
        arguments = (*PROFILE, "--jobs", 4, "--local-cores", 1)
        assert "All passed" in project.call("ketsmith", "check", *arguments)
        assert "`ketsmith check` on CPU" in project.call("ketsmith", "plan", *PROFILE)

        def long_jobs():
            return [
                job
                for job in cluster.jobs()
                if job.get("Comment", "").endswith(f"train_model_wildcards_{LONG}")
            ]

        with (log := tmp_path / "snakemake.log").open("w") as output:
            snakemake = project.start("snakemake", *arguments, output=output)
        try:
            curve = project.results / "runs" / LONG / "loss.csv"
            wait_for(lambda: curve.exists() or snakemake.poll() is not None, 3000)
            cluster.preempt()
            assert snakemake.wait(3600) == 0, log.read_text()[-6000:]
        finally:
            snakemake.kill()
        first, *_, last = long_jobs()
    assert (first["JobState"], last["JobState"]) == ("PREEMPTED", "COMPLETED")
    assert int(last["Restarts"]) >= 1
    assert project.manifest(LONG)["settings"]["precision"] == "bf16"
    assert project.manifest(LONG)["training"]["resumes"] >= 2
    (fidelity,) = project.results.glob("runs/fidelity-*-4q-*")
    assert project.manifest(fidelity.name)["training"]["processes"] == 2
    page = (project.results / "report.html").read_text()
    measured = [read_json(path)["measured"] for path in project.results.glob("notes/figure-*")]
    assert page.count('src="data:image/png') == sum(measured) > 8
    assert "nothing to run" in project.call("ketsmith", "plan", *PROFILE)


def run_on_a_workstation(project, cards, *arguments):
    with Workstation(cards).adopt(project) as workstation:
        # More cores than cards, so that only the cards can hold a GPU job back.
        project.call("snakemake", *arguments, "--cores", 6, "--config", "study=thesis")
        uses = workstation.uses()
    assert {use.stage for use in uses} == {"train", "sample", "probe", "anatomy"}
    assert not workstation.clashes(uses)
    assert (len({use.card for use in uses}) > 2) == (cards == 4)
    (fidelity,) = project.results.glob("runs/fidelity-*-4q-*")
    assert project.manifest(fidelity.name)["training"]["processes"] == min(cards, 2)
    page = project.results / "report.html"
    assert 'src="data:image/png' in page.read_text()
    assert page.stat().st_mtime > max(use.end for use in uses)
    assert "nothing to run" in project.ketsmith("plan")


def test_a_cut_down_thesis_reaches_its_report_on_workstations_of_four_cards_and_one(tmp_path):
    project = Project.create(tmp_path, "thesis")
    cut_down(project)
    project.configure(oracle={"epochs": 1}, compute={"device": "cuda"})
    run_on_a_workstation(project, 4)
    # The second machine keeps the data, and does the cards' work and all below it anew.
    gpu_rules = ("train_model", "sample_model", "probe_base_model", "record_anatomy")
    run_on_a_workstation(project, 1, "--forcerun", *gpu_rules)


def test_a_job_in_a_container_knows_its_time_limit_and_comes_back(tmp_path):
    project = Project.create(tmp_path)
    arguments = ("check_cpu", "--sdm", "apptainer", "--config", "study=smoke")
    assert "There is no ketsmith.sif" in project.call("snakemake", *arguments, "-n", succeed=False)
    scripts = {
        "bin/apptainer": APPTAINER,
        "ketsmith.sif/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n',
        "ketsmith.sif/bash": f'#!/bin/sh\nexec "{shutil.which("bash")}" "$@"\n',
    }
    for name, text in scripts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    project.env["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    with running_cluster() as cluster:
        cluster.adopt(project).call("snakemake", *arguments, *PROFILE, "--apptainer-args=--nv")
    calls = (tmp_path / "apptainer.calls").read_text().splitlines()
    assert ["--nv" in call for call in calls] == [True, True]
    findings = read_findings(project.results / "check/cpu")
    assert all(findings[step].passed for step in ("time limit", "requeueing", "circuits"))
