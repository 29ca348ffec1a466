"""Other researchers' targets and generators, and trained models behind `ketsmith prepare`."""

import json

import numpy as np
import pandas as pd
import pytest
from qiskit import qasm2
from qiskit.quantum_info import Statevector
from support.project import Project

pytestmark = pytest.mark.slow
BELL = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; h q[0]; cx q[0],q[1];'


def test_own_targets_and_an_outside_generator_join_the_comparison(tmp_path):
    project = Project.create(tmp_path, "mine")
    (tmp_path / "states.txt").write_text("My states\n\n|00> + |11>\n1; 0; 0; 0\nghz:3\n")
    (tmp_path / "theirs").mkdir()
    samples = pd.DataFrame({"target_id": [0, 1], "text": [BELL, BELL + "cz q[0],q[1];"]})
    samples = samples.assign(repeat=0, sample=0, language="qasm", seconds=0.1, simulator_calls=0)
    samples[:1].to_parquet(tmp_path / "theirs/own-2q.parquet")
    project.configure(
        circuits={"random": {"qubits": 2, "pool": 20}},
        base_models={"unused": {"source": "some/model"}},
        run={"base": "unused", "size": 20},
        sampling={"targets": 1, "repeats": 1},
        target_sets={"own": "states.txt"},
        outside={"theirs": {"folder": "theirs", "samples": 1}},
        experiments={"comparison": [{"generator": "product", "target_set": "own"}]},
    )
    tables = [f"results/mine/tables/{name}.csv" for name in ("generators", "paired-differences")]
    assert "0 rows for target_id 1" in project.snakemake(*tables, succeed=False)
    samples.to_parquet(tmp_path / "theirs/own-2q.parquet")
    project.snakemake(*tables)
    generators = pd.read_csv(tmp_path / tables[0]).set_index("method")
    assert generators["max_fidelity"].to_dict() == pytest.approx(
        {"best product state": 0.75, "theirs": 0.75}
    )
    assert (
        "flagged: 50.0% outside the rules" in (project.results / "tables/generators.md").read_text()
    )
    assert pd.read_csv(tmp_path / tables[1])["verdict"].tolist() == ["undecided"]

    (tmp_path / "states.txt").write_text("|01>\n|10>\n")
    assert "score/outside-theirs-on-random-2q" in project.stale(*tables)
    # As in results that were scored before any record was kept.
    records = list(tmp_path.rglob("*.answered"))
    assert len(records) == 2
    for record in records:
        record.unlink()
    assert "was written for other states" in project.snakemake(*tables, succeed=False)


def test_prepare_asks_a_trained_model_and_refines_its_circuit(finished_smoke):
    run = "stepwise-random-2q-seed0"

    def ask(*options):
        output = finished_smoke.call(
            "ketsmith",
            "prepare",
            "1,2,3,4i",
            "--json",
            "--model",
            f"results/smoke/runs/{run}",
            *options,
        )
        facts = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        reached = Statevector(qasm2.loads(facts["qasm"])).data
        assert abs(np.vdot(reached, [1, 2, 3, 4j])) ** 2 / 30 == pytest.approx(facts["fidelity"])
        return facts

    plain, refined = ask(), ask("--refine")
    assert refined["cx"] == plain["cx"]
    assert refined["fidelity"] > plain["fidelity"]
    refusal = finished_smoke.call(
        "ketsmith", "prepare", "w:3", "--model", f"results/smoke/runs/{run}", succeed=False
    )
    assert "trained on 2 qubits" in refusal
