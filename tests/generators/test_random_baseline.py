import pytest
from support.families import thesis_family

from ketsmith.data import targets
from ketsmith.data.pool import draw_pool, interleave
from ketsmith.data.target_file import read_targets
from ketsmith.evaluation.score_run import score_batch
from ketsmith.evaluation.settings import Rules
from ketsmith.generators import per_target
from ketsmith.generators.baselines import random_circuits
from ketsmith.generators.settings import Draws
from ketsmith.parquet import read_table, write_table
from ketsmith.tasks.state import GOAL


@pytest.mark.workflow
@pytest.mark.parametrize(("qubits", "published"), [(2, 0.76), (3, 0.47), (4, 0.275)])
def test_fifty_random_circuits_score_as_published(qubits, published, tmp_path):
    family, files = thesis_family(qubits), {n: tmp_path / n for n in ("pool", "targets", "samples")}
    write_table(files["pool"], interleave(draw_pool(family, GOAL, 4000, seed=0), seed=0))
    targets.run(GOAL, 200, files["pool"], files["targets"])
    draws = Draws("random", "qasm", targets=200, samples=50, repeats=1, seed=0)
    per_target.run(
        random_circuits.proposer, draws, family, None, files["targets"], files["samples"]
    )
    scores = score_batch(
        read_table(files["samples"]),
        read_targets(files["targets"]),
        GOAL,
        Rules(family.gates, 11 * qubits),
    ).to_pandas()
    assert scores.groupby("target_id")["fidelity"].max().mean() == pytest.approx(
        published, abs=0.025
    )
    assert scores["within_rules"].all()
    assert scores["fidelity"].mean() == pytest.approx(2.0**-qubits, abs=0.01)
