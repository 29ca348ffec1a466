"""`make rehearse`: the thesis study, cut down, on a Slurm that gets in its way, and on a
workstation."""

import shutil

import yaml
from support.models import write_llama
from support.project import REPOSITORY, Project, wait_for
from support.slurm import PROFILE, running_cluster
from support.vocabularies import write_code_llama_tokenizer
from support.workstation import Workstation

MINUTES_ALLOWED = 1.99
LONG = "oracle-llama-3-8b-random-2q-40-qasm-r4-seed0"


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
    assert page.count('src="data:image/png') == len(list(project.results.glob("figures/*.png"))) > 8
    assert "nothing to run" in project.call("ketsmith", "plan", *PROFILE)


def test_a_cut_down_thesis_reaches_its_report_on_workstations_of_four_cards_and_one(tmp_path):
    project = Project.create(tmp_path, "thesis")
    cut_down(project)
    project.configure(oracle={"epochs": 1}, compute={"device": "cuda"})
    # More cores than cards, so that only the cards can hold a GPU job back.
    command = ("snakemake", "--cores", 6, "--config", "study=thesis")
    for cards in (4, 1):
        with Workstation(cards).adopt(project) as workstation:
            project.call(*command)
            uses = workstation.uses()
            assert "nothing to run" in project.ketsmith("plan")
        assert {use.stage for use in uses} == {"train", "sample", "probe", "anatomy"}
        assert not workstation.clashes(uses)
        assert (len({use.card for use in uses}) > 2) == (cards == 4)
        (fidelity,) = project.results.glob("runs/fidelity-*-4q-*")
        assert project.manifest(fidelity.name)["training"]["processes"] == min(cards, 2)
        assert 'src="data:image/png' in (project.results / "report.html").read_text()
        # The next machine does all the cards' work anew, and keeps the data.
        for stage in ("models", "samples"):
            shutil.rmtree(project.folder / "results/checkpoints" / stage)
        for job in project.jobs():
            if job.id in {use.job for use in uses}:
                for output in job.outputs.values():
                    (project.folder / output).unlink()
