"""docs/paper.md, followed from its first command to its last, with less training and sampling."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from qiskit import qasm2
from support.project import REPOSITORY, Project, compiled_checkout

from ketsmith.files import read_json

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("paper")]
PAGE = (REPOSITORY / "docs/paper.md").read_text()
MODEL = "oracle-pythia-14m-device-2q-all-qasm-r16-seed0"
SMALLER = {
    "circuits": {"device": {"pool": 400}},
    "oracle": {"warmup_steps": 5},
    "reward": {"steps": 2, "eval_records": 4},
    "stepwise": {"width": 16, "imitation_steps": 5, "practice_steps": 2},
    "sampling": {"targets": 10, "samples": 3, "reply_tokens": 20},
}
# Importing ketsmith fails, as on a machine without it.
WITHOUT_KETSMITH = "import runpy, sys; sys.modules['ketsmith'] = None; runpy.run_path('example.py')"


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("paper"), "paper")
    project.env["PYTHONPATH"] = str(compiled_checkout() / "workflow")
    for language, text in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language != "sh":
            name = text.partition("\n")[0].removeprefix("# ")
            (project.folder / name).write_text(text)
            if name == "config/paper.yaml" and not os.environ.get("KETSMITH_WHOLE_PAPER"):
                project.configure(**SMALLER)
        for command in text.splitlines() if language == "sh" else ():
            if not command.startswith("ketsmith prepare"):  # a hardly trained model may fail it
                project.call(*shlex.split(command))
    return project


def table(paper, name):
    return pd.read_csv(paper.results / "tables" / f"{name}.csv")


def test_the_report_is_the_papers_own(paper):
    page = (paper.results / "report.html").read_text()
    assert "<h1>Ising ground states on a native gate set</h1>" in page
    shown = set(re.findall(r'<section id="(?:figure|table)-([^"]+)"', page))
    assert shown == {
        *("at-a-glance", "generators", "paired-differences", "own-targets", "difficulty"),
        *("simulator-calls", "prompt-reading", "loss-curves", "all-runs", "depth"),
        *("cost-in-cnots", "cost-in-seconds", "entangled-targets", "forest-plot", "examples"),
        *("pupils", "rewards", "sweep-examples", "sweep-learning-rate", "sweep-temperature"),
    }
    assert {
        path.stem for kind in ("figures", "tables") for path in (paper.results / kind).iterdir()
    } == shown
    assert not {"applications", "replies", "expressibility"} & {
        p.name for p in paper.results.iterdir()
    }
    assert "Llama" not in page
    assert "ot run" not in page
    assert re.search(
        r"Its hardest is (ordered|weak field|crossover|strong field|polarised), field", page
    )
    assert paper.stale() == set()


def test_a_sweep_shares_its_models_and_has_its_columns(paper):
    assert sorted(
        path.name.removeprefix(MODEL[:-1]) for path in paper.results.glob("runs/*-qasm-r16*")
    ) == ["0", "0-lr0.0003", "1"]
    summary = pd.read_csv(paper.results / "summary.csv").query("teacher == 'none' and seed == 0")
    swept = summary.query("target_set == 'validation'").set_index(["learning_rate", "temperature"])
    assert swept["run"].str.removeprefix(MODEL).to_dict() == {
        (1e-3, 1): "",
        (1e-3, 0.5): "-temperature0.5",
        (3e-4, 1): "-lr0.0003",
        (3e-4, 0.5): "-lr0.0003-temperature0.5",
    }
    assert paper.manifest(f"{MODEL}-lr0.0003")["settings"]["learning_rate"] == 3e-4
    texts = [
        tuple(pd.read_parquet(paper.results / f"scores/{run}.parquet")["text"][:30])
        for run in swept["run"]
    ]
    assert len(set(texts)) == 4
    assert len(table(paper, "sweep-temperature")) == 4


def test_the_users_generator_teaches_and_their_function_rewards(paper):
    pupils, (reward,) = table(paper, "pupils"), table(paper, "rewards").itertuples()
    assert set(pupils["against"]) == {"outside-exact-on-device-2q"}
    assert (pupils["failed_lessons"].max(), len(pupils)) == (0, 2)
    assert pupils["lesson_fidelity"].min() > 0.999
    assert reward.against == MODEL.replace("-r16", "-taught-by-exact-r16")
    assert reward.training_samples >= 2 * 64


def test_seeds_are_pooled_and_the_chosen_pairs_compared(paper):
    summary = pd.read_csv(paper.results / "summary.csv").query("target_set == 'ising'")
    (row,) = (
        table(paper, "generators")
        .query("target_set == 'ising' and seeds == 2 and ~seen")
        .itertuples()
    )
    singles = summary.query("recipe == 'oracle'")["max_fidelity_unseen"]
    assert row.max_fidelity == pytest.approx(singles.mean(), abs=1e-5)
    pairs = table(paper, "paired-differences")
    assert set(pairs["run"]) == {MODEL}
    assert 0 <= row.max_fidelity_low <= row.max_fidelity <= row.max_fidelity_high <= 1
    assert {name.split("-")[0] for name in pairs["against"]} == {"untrained", "baseline", "outside"}
    assert summary.query("generator == 'exact'")["max_fidelity"].item() == pytest.approx(1)


def test_every_generator_that_computes_its_circuits_keeps_to_the_device(paper):
    for name in ("baseline-product", "stepwise", "outside"):
        (path,) = paper.results.glob(f"scores/{name}*")
        scores = pd.read_parquet(path)
        assert set(scores["broken_rules"]) == {""}
        assert all(qasm2.loads(text).num_qubits == 2 for text in scores["qasm"])
    taught = pd.read_parquet(paper.results / "datasets/oracle-device-2q-all/train.parquet")
    assert {name for text in taught["qasm"] for name in qasm2.loads(text).count_ops()} == {
        "rz",
        "sx",
        "cz",
    }
    assert taught["oracle_fidelity"].min() > 0.98


def test_an_untrained_model_is_shown_training_records_and_then_the_targets_prompt(paper):
    name = "untrained-pythia-14m-device-2q-qasm-examples3-seed0"
    examples = pd.read_parquet(paper.results / "runs" / name / "examples.parquet")
    assert examples["role"].tolist() == ["train"] * 3
    preamble = paper.manifest(name)["encoding"]["preamble"]
    assert all(text.partition("qreg")[2] in preamble for text in examples["qasm"])
    asked = pd.read_parquet(paper.results / "targets/device-2q-validation.parquet")["prompt_qasm"][
        0
    ]
    assert preamble.count(asked.partition("[")[0]) == 3


def test_the_exported_model_needs_neither_the_project_nor_ketsmith(paper, tmp_path):
    folder = shutil.copytree(paper.folder / "model", tmp_path / "elsewhere")
    card = (folder / "README.md").read_text()
    assert f"```python\n{(folder / 'example.py').read_text()}```" in card
    printed = subprocess.run(
        [sys.executable, "-c", WITHOUT_KETSMITH],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "qreg q[2]" in printed
    assert f"greedy decoding does.\n\n~~~~~~text\n{printed}~~~~~~" in card
    assert re.search(r"\| 5 ising \| \d+ \| 1 \| [01]\.\d{3} \|", card)
    texts = [path.read_text() for path in folder.rglob("*") if path.suffix in (".json", ".md")]
    assert not any(str(paper.folder) in text or "/snapshots/" in text for text in texts)

    away = Project(tmp_path, "none")
    away.env |= {"PYTHONPATH": paper.env["PYTHONPATH"], "HF_HOME": str(tmp_path / "empty")}
    assert "by model" in away.call(
        "ketsmith", "prepare", "bell", "--model", folder, "--samples", 500
    )
    assert read_json(folder / "ketsmith/manifest.json")["decoding"]["temperature"] == 1
