"""docs/architecture.md shows the real graph, and its examples work."""

import re

import pandas as pd
import pytest
from support.project import REPOSITORY, Project, compiled_checkout

from ketsmith.report.comparison.generators import tabulate
from ketsmith.report.notebook import read_results

PAGE = (REPOSITORY / "docs/architecture.md").read_text()


def test_the_rule_graph_is_that_of_the_thesis(tmp_path):
    jobs = Project.create(tmp_path, "thesis").jobs()

    def node(job):
        if job.stage == "targets":
            return "targets"
        return "figures_and_tables" if job.stage in ("figure", "table") else job.rule

    maker = {path: node(job) for job in jobs for path in job.outputs.values()}
    edges = {
        (maker[path], node(job))
        for job in jobs
        for paths in job.inputs.values()
        for path in paths
        if path in maker
    }
    drawn = {
        (source, target)
        for sources, target in re.findall(r"^ +(.+) --> (\w+)$", PAGE, re.MULTILINE)
        for source in sources.split(" & ")
    }
    assert drawn == edges


@pytest.mark.slow
def test_an_init_folder_takes_a_generator_a_figure_and_a_rule(tmp_path):
    project = Project(tmp_path, "mine")
    project.env["PYTHONPATH"] = str(compiled_checkout() / "workflow")
    project.call("ketsmith", "init", ".")
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(text)
    project.configure(
        circuits={"random": {"qubits": 2, "pool": 100}},
        base_models={"unused": {"source": "some/model"}},
        run={"base": "unused", "size": 20},
        sampling={"targets": 5, "repeats": 1},
        experiments={"comparison": [{"generator": "uniform", "target_set": "named"}]},
    )
    targets = "results/mine/figures/best-fidelity.png", "results/mine/best.txt"
    project.snakemake(*targets)
    states = pd.read_parquet(project.results / "targets/named-2q.parquet")["state_re"]
    expected = sum(state.sum() ** 2 / 4 for state in states) / len(states)
    (result,) = read_results(project.results)
    assert tabulate([result]).data[0]["max_fidelity"] == pytest.approx(expected)
    assert (project.results / "best.txt").read_text() == result.run

    (page,) = (job for job in project.jobs() if job.stage == "report")
    assert targets[0] in page.inputs["pictures"]
    project.replace("best_fidelity.py", "barh", "bar")
    assert project.stale(*targets) == {"figure/best-fidelity"}
