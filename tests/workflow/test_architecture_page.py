"""The examples of docs/architecture.md work."""

import re

import numpy as np
import pandas as pd
import pytest
from qiskit import qasm2
from qiskit.quantum_info import Statevector
from support.project import REPOSITORY, Project, compiled_checkout

from ketsmith.quantum.vectors import fidelity
from ketsmith.report.comparison.generators import tabulate
from ketsmith.report.notebook import read_results

PAGE = (REPOSITORY / "docs/architecture.md").read_text()


def following(heading, folder, **config):
    """A folder from `ketsmith init`, with the files that the page shows under a heading."""
    project = Project(folder, "mine")
    project.env["PYTHONPATH"] = str(compiled_checkout() / "workflow")
    project.call("ketsmith", "init", ".")
    section = re.split(r"\n##+ ", PAGE.partition(f"# {heading}\n")[2])[0]
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", section, re.DOTALL):
        (folder / name).write_text(text)
    project.configure(
        circuits={"random": {"qubits": 2, "lengths": [1, 2], "pool": 100}},
        base_models={"tiny": {"source": "some/model"}},
        run={"base": "tiny", "size": 20, "rank": 2},
        training={"epochs": 1, "batch_size": 6, "warmup_steps": 0, "precision": "fp32"},
        sampling={"targets": 5, "samples": 2, "repeats": 1},
        compute={"device": "cpu", "gpus": 1},
    )
    project.configure(**config)
    return project


@pytest.mark.slow
def test_a_generator_brings_its_settings(tmp_path):
    line = {"generator": "uniform", "layers": [1, 2], "target_set": "named"}
    project = following("A generator", tmp_path, experiments={"comparison": [line]})
    project.snakemake("scores", "results/mine/tables/sweep-layers.csv")
    states = pd.read_parquet(project.results / "targets/named-2q.parquet")["state_re"]
    once, twice = read_results(project.results)
    assert (once.layers, twice.layers) == (1, 2)
    assert twice.run == f"{once.run}-layers2"
    expected = [np.mean([state.sum() ** 2 / 4 for state in states]), np.mean(states.str[0] ** 2)]
    assert [row["max_fidelity"] for row in tabulate([once, twice]).data] == pytest.approx(expected)
    project.configure(uniform={"layers": 0})
    assert "'uniform.layers' cannot be 0" in project.snakemake("-n", succeed=False)


@pytest.mark.slow
def test_a_recipe_needs_no_edit_of_ketsmith_and_is_stale_by_itself(tmp_path, model_folder):
    project = following(
        "A recipe",
        tmp_path,
        base_models={"tiny": {"source": str(model_folder)}},
        experiments={"extra": [{}, {"recipe": "lean", "weight_decay": [0.1, 1]}]},
    )
    project.snakemake("scores")
    summary = pd.read_csv(project.results / "summary.csv").fillna(0)
    usual = "lean-tiny-random-2q-20-qasm-r2-seed0"
    runs = {usual: 0.1, f"{usual}-weightdecay1.0": 1, usual.replace("lean", "thesis"): 0}
    assert dict(zip(summary["run"], summary["weight_decay"], strict=True)) == runs
    assert len({project.manifest(run)["training"]["best_weights_digest"] for run in runs}) == 3

    project.call("ketsmith", "export", f"results/mine/runs/{usual}", "exported")
    assert "0.7+0.0j 0.0+0.0j 0.0+0.0j 0.7+0.0j" in (tmp_path / "exported/README.md").read_text()
    refusal = project.call("ketsmith", "prepare", "1,0,0,1", "--model", "exported", succeed=False)
    assert "the folder whose Snakefile registers it" in refusal

    project.replace("decay.py", "AdamW", "Adam")
    stale = project.stale("scores") - {"summary/summary"}
    assert {job.split("/")[1] for job in stale} == {run for run in runs if "lean" in run}
    refusal = project.call("ketsmith", "export", f"results/mine/runs/{usual}", "new", succeed=False)
    assert "may not fit today's code" in refusal


@pytest.mark.slow
def test_a_task_runs_through_the_same_rules(tmp_path, model_folder):
    project = following(
        "A task",
        tmp_path,
        circuits={"random": {"task": "flipped"}},
        base_models={"tiny": {"source": str(model_folder)}},
        experiments={"comparison": [{"generator": ["llm", "random", "nearest"]}]},
        report={"title": "From all ones"},
    )
    project.snakemake()
    assert set(pd.read_csv(project.results / "summary.csv")["task"]) == {"flipped"}
    targets = pd.read_parquet(project.results / "targets/random-2q-validation.parquet")
    assert "from all ones to [" in targets["prompt_qasm"][0]

    def from_ones(qasm):
        return Statevector.from_label("11").evolve(qasm2.loads(qasm)).data

    for record in pd.read_parquet(project.results / "pools/random-2q.parquet").itertuples():
        state = record.state_re + 1j * record.state_im
        assert fidelity(from_ones(record.qasm), state) == pytest.approx(1)
    scores = pd.read_parquet(project.results / "scores/baseline-random-on-random-2q-qasm.parquet")
    expected = [
        fidelity(from_ones(s.qasm), s.state_re + 1j * s.state_im) for s in scores.itertuples()
    ]
    assert scores["fidelity"].tolist() == pytest.approx(expected)

    project.configure(experiments={"extra": [{"recipe": "oracle"}]})
    assert "cannot take the task 'flipped'" in project.snakemake("-n", succeed=False)


@pytest.mark.slow
def test_an_init_folder_takes_a_figure_and_a_rule(tmp_path):
    lines = [{"generator": ["product", "mottonen"], "target_set": "named"}]
    project = following(
        "Adding a figure, a rule or a setting", tmp_path, experiments={"comparison": lines}
    )
    targets = "results/mine/figures/best-fidelity.png", "results/mine/best.txt"
    project.snakemake(*targets)
    assert (project.results / "best.txt").read_text() == "baseline-mottonen-on-random-2q-qasm"

    (page,) = (job for job in project.jobs() if job.stage == "report")
    assert targets[0] in page.inputs["pictures"]
    project.replace("best_fidelity.py", "barh", "bar")
    assert project.stale(*targets) == {"figure/best-fidelity"}
