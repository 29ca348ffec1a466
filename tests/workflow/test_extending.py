"""Other qubit counts, gate sets and base models take a config edit and no code."""

import http.server
import re
import threading

import pandas as pd
import pytest
from support.models import PYTHIA, SMOLLM, write_first_layers
from support.project import Project

pytestmark = pytest.mark.slow
TRAINING = {"warmup_steps": 1, "precision": "fp32", "epochs": 1, "batch_size": 18}


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path, "mine")
    project.configure(
        circuits={"random": {"qubits": 2, "lengths": [1, 1], "pool": 20}},
        base_models={"small": {"source": PYTHIA}},
        run={"base": "small", "size": 20},
        training=TRAINING,
        sampling={"targets": 1, "samples": 2, "repeats": 1},
        experiments={"scaling": [{}]},
        compute={"device": "cpu", "gpus": 1},
    )
    return project


def test_five_qubits_another_gate_set_and_a_chat_model(project):
    write_first_layers(project.folder / "chat", SMOLLM, 2)
    project.configure(
        circuits={"random": {"qubits": 5, "gates": ["RY", "cz", "sx"], "angles": ["pi/8"]}},
        base_models={"small": {"source": "./chat"}},
        run={"qubits": 5},
        experiments={"scaling": [{"generator": ["llm", "random"]}]},
    )
    project.snakemake("results/mine/tables/3.5-more-qubits.csv")
    table = pd.read_csv(project.results / "tables/3.5-more-qubits.csv").query("qubits == 5")
    assert set(table["model"].fillna("random")) == {"./chat", "random"}
    qasm = "".join(pd.read_parquet(project.results / "datasets/random-5q-20/train.parquet")["qasm"])
    assert "qreg q[5]" in qasm
    assert "cz " in qasm
    assert "cx " not in qasm


def test_a_model_that_overfits_a_few_records_prepares_their_states(project):
    project.configure(
        circuits={"random": {"lengths": [2, 2]}},
        training={
            "epochs": 120,
            "learning_rate": 3e-3,
            "warmup_steps": 10,
            "decay": "linear",
            "loss_on": "answer",
            "eval_steps": 1000,
        },
        run={"prompt": "terse", "tokens": "gates"},
        sampling={"targets": 1, "samples": 10},
    )
    # Make five records the whole training set, and ask for their states.
    code = "workflow/ketsmith/data/"
    project.replace(code + "dataset.py", '== "train"))', '== "train").slice(0, 5))')
    project.replace(code + "targets.py", '== "target"', '== "train"')
    project.replace("workflow/ketsmith/study/consistency.py", "PER_TARGET = 20", "PER_TARGET = 1")
    project.configure(sampling={"targets": 5})
    project.snakemake("scores")
    (row,) = pd.read_csv(project.results / "summary.csv").itertuples()
    assert (row.targets, row.samples) == (5, 10)
    assert row.avg_fidelity > 0.99

    target = pd.read_parquet(project.results / "targets/random-2q-validation.parquet").iloc[0]
    state = (target["shown_re"] + 1j * target["shown_im"]).tolist()
    output = project.call(
        "ketsmith", "prepare", state, "--model", project.results / "runs" / row.run
    )
    assert float(re.search(r"fidelity ([\d.]+)", output)[1]) > 0.99


class Refusing(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        # The Hub answers a plain 403 to a token that may not read gated repositories.
        if "Authorization" in self.headers:
            self.send_response(403)
        else:
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET


@pytest.mark.parametrize(
    ("token", "advice"),
    [("", "no Hugging Face token is set"), ("hf_SECRET", "token does not open")],
)
def test_a_gated_model_is_reported_before_any_job_starts(project, tmp_path, token, advice):
    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        project.env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_TOKEN": token,
        }
        output = project.snakemake(succeed=False)
        hub.shutdown()
    assert advice in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not project.results.exists()
    written = (path.read_bytes() for path in (tmp_path / ".snakemake").rglob("*") if path.is_file())
    assert not any(b"hf_SECRET" in content for content in [output.encode(), *written])
