"""The baselines, the oracle and the stepwise generator."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from qiskit.quantum_info import partial_trace, purity
from safetensors.torch import load_file
from scipy.stats import norm
from support.families import FURRUTTER, thesis_family
from support.reference import qiskit_state

from ketsmith.data.pool import draw_pool
from ketsmith.data.target_file import Target
from ketsmith.evaluation.score_run import score_batch, seen_in_training
from ketsmith.evaluation.settings import Rules
from ketsmith.evaluation.statistics import over_seeds
from ketsmith.generators.baselines.exhaustive import Search
from ketsmith.generators.stepwise.fit import fit
from ketsmith.generators.stepwise.lessons import Lessons
from ketsmith.generators.stepwise.policy import WEIGHTS_FILE, Policy
from ketsmith.generators.stepwise.replay import seen_in_lessons
from ketsmith.generators.stepwise.settings import Curriculum
from ketsmith.jobs.calling import load
from ketsmith.jobs.machine import Machine
from ketsmith.parquet import state_columns, states_of, write_table
from ketsmith.quantum import named_states, overlaps
from ketsmith.quantum.render import render
from ketsmith.quantum.simulator import simulate
from ketsmith.quantum.vectors import fidelity, haar_states
from ketsmith.recipes.oracle.circuits import oracle_circuit
from ketsmith.recipes.oracle.prompt import question
from ketsmith.recipes.registry import own_by_name
from ketsmith.tasks.state import GOAL

RNG = np.random.default_rng


def product_fidelity(state):
    factors = overlaps.best_product(state, RNG(0))
    whole = np.ones(1)
    for factor in factors:
        whole = np.kron(factor, whole)
    return fidelity(whole, state)


def test_the_best_product_state_meets_its_closed_forms():
    for state in haar_states(20, 2, RNG(0)):
        assert product_fidelity(state) == pytest.approx(
            np.linalg.svd(state.reshape(2, 2))[1][0] ** 2, abs=1e-6
        )
    assert product_fidelity(named_states.ghz(4)) == pytest.approx(1 / 2)
    assert product_fidelity(named_states.dicke(3, 1)) == pytest.approx(4 / 9)
    assert product_fidelity(named_states.dicke(4, 2)) == pytest.approx(3 / 8)
    assert product_fidelity(named_states.cluster(4)) == pytest.approx(1 / 4)
    assert product_fidelity(np.eye(8)[1] + 0j) == pytest.approx(1)


def test_entanglement_is_meyer_and_wallachs():
    states = haar_states(4, 3, RNG(0))
    purities = [
        [purity(partial_trace(s, others)).real for others in ([0, 1], [0, 2], [1, 2])]
        for s in states
    ]
    np.testing.assert_allclose(overlaps.entanglement(states), 2 * (1 - np.mean(purities, axis=1)))


def test_exhaustive_search_matches_every_record_and_is_never_longer():
    pool = draw_pool(FURRUTTER, GOAL, 110, seed=0)
    for row, state in zip(pool.to_pylist(), states_of(pool), strict=True):
        circuit, _ = Search(FURRUTTER, tuple(row["allowed_gates"])).closest(state)
        assert fidelity(qiskit_state(render(circuit, 3, "qasm")), state) == pytest.approx(1)
        assert {gate.name for gate in circuit} <= set(row["allowed_gates"])
        assert len(circuit) <= row["qasm"].count(";") - 3


@pytest.mark.parametrize(
    ("qubits", "cnots", "worst"), [(1, 0, 0.99), (2, 2, 0.98), (3, 8, 0.97), (4, 22, 0.95)]
)
def test_the_oracle_prepares_any_state_whatever_its_global_phase(qubits, cnots, worst):
    for state in [*haar_states(30, qubits, RNG(0)), *named_states.named_states(qubits).values()]:
        circuit = oracle_circuit(state)
        assert fidelity(qiskit_state(render(circuit, qubits, "qasm")), state) > worst
        assert sum(gate.name == "cx" for gate in circuit) == cnots
        assert oracle_circuit(state * np.exp(0.7j)) == circuit


def test_the_compact_prompt_knows_no_global_phase():
    expected = " r0=0.00 p0=+0.00 r1=0.60 p1=+0.00 r2=0.00 p2=+0.00 r3=0.80 p3=+1.00"
    assert {question(phase * np.array([0, 0.6, 0, -0.8])) for phase in (1, -1, 1j)} == {
        f"state{expected}"
    }


def test_a_rollouts_circuit_has_the_fidelity_that_the_rollout_saw():
    policy, (target,) = Policy(thesis_family(3), 16), haar_states(1, 3, RNG(0))
    circuits = policy.propose(target, 10, RNG(1), 1.0)
    seen = policy.roll_out(
        torch.tensor(target).cfloat().expand(10, -1), RNG(1).random((10, 30)), 1.0
    )
    reached = [fidelity(qiskit_state(render(circuit, 3, "qasm")), target) for circuit in circuits]
    np.testing.assert_allclose(reached, seen.fidelities.amax(0), atol=1e-4)
    assert max(map(len, circuits)) <= 33


def test_no_reported_target_is_ever_learnt_from():
    family = thesis_family(2)
    policy = Policy(family, 16)
    one_or_two_gates = [
        family.opening + pair[:n] for pair in product(policy.gates, repeat=2) for n in (1, 2)
    ]
    reported = 1j * simulate(one_or_two_gates, 2)
    lessons = Lessons(policy, reported)
    assert not lessons.allowed(lessons.prefixes(20, RNG(0))[0]).all()
    for seed in range(5):
        for examples in lessons.imitation_examples(RNG(seed)), lessons.practice_examples(RNG(seed)):
            assert overlaps.nearest(examples[0].numpy(), reported)[1].max() < overlaps.SAME_STATE


def test_the_replay_flags_just_the_targets_that_a_real_training_imitated(tmp_path, monkeypatch):
    curriculum = Curriculum(thesis_family(2), 8, imitation_steps=3, practice_steps=1, seed=5)
    kept_out, shown, imitated = simulate([curriculum.family.opening], 2), [], Lessons.imitated
    with monkeypatch.context() as watching:
        watching.setattr(
            Lessons, "imitated", lambda *call: shown.append(imitated(*call)) or shown[-1]
        )
        fit(curriculum, kept_out, tmp_path, tmp_path / "loss.csv", Machine())
    met = np.array([states[-1].numpy() for states, _ in shown], dtype=complex)
    targets = np.vstack([1j * met, kept_out, haar_states(5, 2, RNG(0))])
    assert seen_in_lessons(curriculum, kept_out, targets).tolist() == [True] * 4 + [False] * 6


def test_a_short_training_teaches_the_policy(tmp_path):
    curriculum = Curriculum(thesis_family(2), 64, imitation_steps=300, practice_steps=40, seed=0)
    targets = haar_states(20, 2, RNG(0))
    fit(curriculum, targets, tmp_path, tmp_path / "loss.csv", Machine())

    def average(policy):
        return np.mean(
            [fidelity(simulate(policy.propose(t, 10, RNG(0), 0.3), 2), t) for t in targets]
        )

    untrained = average(policy := Policy(curriculum.family, curriculum.width))
    policy.load_state_dict(load_file(tmp_path / WEIGHTS_FILE))
    assert average(policy) > max(0.85, untrained + 0.03)


def test_prefixes_other_targets_and_rules_are_scored():
    text = 'include "qelib1.inc"; qreg q[1]; h q[0]; h q[0]; x q[0];'
    plus, one = np.array([1, 1]) / 2**0.5, np.array([0, 1.0])
    targets = [Target(i, state, state, state, None) for i, state in enumerate([plus, one])]
    samples = pa.table({"target_id": [0], "text": [text], "language": ["qasm"], "cut_off": [False]})
    (row,) = score_batch(samples, targets, GOAL, Rules(["h", "x"], 3, prefixes=True)).to_pylist()
    assert [row[key] for key in ("fidelity", "prefix_fidelity", "other_fidelity")] == pytest.approx(
        [0.5, 1, 1]
    )
    assert row["within_rules"]
    for rules in Rules(["h"], 3), Rules(["h", "x"], 2):
        assert not score_batch(samples, targets, GOAL, rules)["within_rules"][0].as_py()


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (None, [True, False, False]),
        *(
            (load(own_by_name("prompt")[name].prompt), [True, True, False])
            for name in ("compact", "cartesian", "pauli")
        ),
    ],
)
def test_a_target_is_seen_if_its_state_or_its_prompt_was_trained_on(tmp_path, prompt, expected):
    write_table(tmp_path / "train", pa.table(state_columns(np.array([[0.6, 0.8 + 0j]]))))
    states = [1j * np.array([0.6, 0.8]), np.array([0.61, 0.7924]), np.array([0.8, 0.6])]
    targets = [Target(0, s, s + 0j, s / np.linalg.norm(s), None) for s in states]
    assert seen_in_training(tmp_path / "train", targets, GOAL, prompt).tolist() == expected


def test_a_paired_interval_uses_shared_targets_and_matches_the_normal_one():
    values = pd.Series(RNG(0).normal(size=500)).rename_axis("target_id")
    shift = 0.1 + 0.01 * RNG(1).normal(size=300)
    interval = over_seeds((values[:300] + shift).to_frame(), values.to_frame())
    expected = norm.interval(0.95, shift.mean(), shift.std() / 300**0.5)
    assert interval[1:] == pytest.approx(expected, abs=1e-4)
