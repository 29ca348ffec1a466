"""The task's tables, from made-up scores whose answers are known."""

import numpy as np
import pytest
from scipy.stats import binomtest
from support.made_up import Maker, by_target

from ketsmith.data.target_file import write_targets
from ketsmith.tasks.unitary.goal import GOAL
from ketsmith.tasks.unitary.report import exact_unitaries, named_unitaries
from ketsmith.tasks.unitary.targets import named_unitaries as named

UNITARIES = {"task": "unitary", "qubits": 3, "drawn_like": None}


def test_shares_and_extra_gates_count_only_exact_samples(tmp_path):
    make = Maker(tmp_path)
    search = make(by_target(1, 1, 1, 0), "exhaustive", scores={"gates": 4}, **UNITARIES)
    # The targets in turn: solved twice, solved with a forbidden gate, and twice solved once.
    fidelity = np.resize([[1, 1], [1, 0], [0, 1], [1, 0.999]], (100, 2))
    scores = {
        "gates": [7, 5],
        "same_phase": [True, False],
        "broken_rules": by_target("length", "gates", "", ""),
    }
    network = make(fidelity, "stepwise", samples=2, seed=0, scores=scores, **UNITARIES)
    trainings = [(network, {"training": {"seconds": 100, "train_loss": []}})]
    rows = {
        row["generator"]: row for row in exact_unitaries.tabulate([search, network], trainings).data
    }
    assert rows.keys() == {"exhaustive", "stepwise"}  # and no published row, for these circuits
    row, wilson = rows["stepwise"], binomtest(75, 100).proportion_ci(method="wilson")
    assert (row["exact"], row["exact_with_phase"], row["extra_gates"]) == (0.75, 0.5, 1)
    assert (row["exact_low"], row["exact_high"]) == pytest.approx(wilson, abs=1e-4)
    assert row["total_seconds"] == pytest.approx(100 + 100 * 2 * 0.1)


@pytest.mark.parametrize(("qasm", "published"), [("t q[0];", "7"), ("ccx q[0],q[1],q[2];", None)])
def test_a_t_count_meets_the_published_one_only_in_clifford_and_t(tmp_path, qasm, published):
    write_targets(tmp_path / "targets", GOAL, named(3))
    scores = {"t_gates": 2, "qasm": qasm}
    result = Maker(tmp_path)(
        1, "exhaustive", target_set="named", targets=1, scores=scores, **UNITARIES
    )
    table = named_unitaries.tabulate([result], [])
    assert table.shown[0]["exhaustive search"] == "5 (2 T)"
    assert table.shown[0].get("Published T-count: Synthetiq") == published
    assert bool(table.remarks) == bool(published)
