from collections import Counter

import numpy as np
import pyarrow.compute as pc
import pytest
from qiskit import transpile
from qiskit.quantum_info import Operator
from scipy import stats
from support.families import FURRUTTER, GATES, thesis_family
from support.reference import qiskit_circuit, qiskit_state

from ketsmith.data import dataset, own_dataset, targets
from ketsmith.data.pool import draw_pool, interleave
from ketsmith.data.prompts import question
from ketsmith.data.reserve import reserved_targets
from ketsmith.data.target_file import read_targets
from ketsmith.data.transpile import Transpiler
from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.quantum.named_states import named_states
from ketsmith.quantum.overlaps import SAME_STATE, are_among, nearest
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import amplitudes_text, haar_states, normalised
from ketsmith.recipes.fidelity.dataset import without_prompts_of
from ketsmith.recipes.fidelity.prompt import question as pauli_text
from ketsmith.recipes.oracle.dataset import with_oracle_circuits
from ketsmith.tasks.state import GOAL


@pytest.fixture(scope="module")
def pool():
    return interleave(draw_pool(thesis_family(2), GOAL, 4000, seed=0), seed=0)


def largest_overlaps(pool):
    train = states_of(pool.filter(pc.field("role") == "train"))
    held_out = states_of(pool.filter(pc.field("role") != "train"))
    return (abs(held_out.conj() @ train.T) ** 2).max(axis=1)


def test_the_state_is_that_of_the_final_text(pool):
    some = pool.slice(0, 300)
    expected = [qiskit_state(qasm) for qasm in some["qasm"].to_pylist()]
    np.testing.assert_allclose(states_of(some), expected, atol=1e-12)


def test_no_validation_state_is_a_training_state_up_to_phase(pool):
    assert largest_overlaps(pool).max() < 1 - 1e-9
    assert len(set(map(amplitudes_text, states_of(pool)))) == len(pool)


def test_literal_uniqueness_leaks():
    literal = interleave(draw_pool(thesis_family(2), GOAL, 4000, seed=0, up_to_phase=False), seed=0)
    assert np.mean(largest_overlaps(literal) > 1 - 1e-9) > 0.1


def test_lengths_have_equal_quotas_and_pass_their_shortfall_on(pool):
    counts = Counter(pool["drawn_gates"].to_pylist())
    assert counts[2] < 400
    assert counts[2] + counts[4] == 800
    assert [counts[length] for length in range(6, 21, 2)] == [400] * 8


def test_the_same_seed_gives_the_same_rows_and_another_does_not():
    first, again, other = (draw_pool(thesis_family(3), GOAL, 200, seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_sizes_are_nested_and_keep_the_split_and_the_mix(pool, tmp_path):
    write_table(tmp_path / "pool", pool)
    outputs = {name: tmp_path / name for name in ("train", "validation", "targets")}
    smaller, whole = set(), Counter(pool["drawn_gates"].to_pylist())
    for size in (1000, 2000):
        dataset.run(size, tmp_path / "pool", outputs["train"], outputs["validation"])
        train, validation = read_table(outputs["train"]), read_table(outputs["validation"])
        assert (len(train), len(validation)) == (0.9 * size, 0.1 * size)
        assert smaller < (smaller := set(train["record_id"].to_pylist()))
        mix = Counter(train["drawn_gates"].to_pylist() + validation["drawn_gates"].to_pylist())
        assert all(abs(mix[k] - count * size / 4000) <= 1 for k, count in whole.items())
        assert len(set(validation["drawn_gates"].to_pylist())) == 10
    with pytest.raises(KetsmithError, match="only 4,000 unique states"):
        dataset.run(5000, tmp_path / "pool", outputs["train"], outputs["validation"])

    targets.run(GOAL, 50, tmp_path / "pool", outputs["targets"])
    table = read_table(outputs["targets"])
    assert smaller.isdisjoint(table["record_id"].to_pylist())
    assert not any(table["seen"].to_pylist())
    for target in read_targets(outputs["targets"]):
        shown = np.array([complex(x) for x in amplitudes_text(target.exact)[1:-1].split(",")])
        np.testing.assert_allclose(target.state, shown / np.linalg.norm(shown))


def test_the_oracle_never_learns_a_state_of_the_reserve(tmp_path):
    literal = interleave(
        draw_pool(thesis_family(2, 3), GOAL, 600, seed=0, up_to_phase=False), seed=0
    )
    write_table(pool := tmp_path / "pool", literal)
    drawn, relabelled = [tmp_path / "a", tmp_path / "b"], [tmp_path / "c", tmp_path / "d"]
    dataset.run("all", pool, *drawn)
    own_dataset.run(with_oracle_circuits, GOAL, named_states, *drawn, pool, *relabelled)
    reserve = states_of(literal.filter(pc.field("role") == "target"))
    before, after = (
        abs(reserve.conj() @ states_of(read_table(p[0])).T).max() for p in (drawn, relabelled)
    )
    assert before > 1 - 1e-9 > after


@pytest.mark.parametrize("qubits", [1, 2, 4, 7])
def test_the_search_for_a_state_finds_what_trying_every_pair_does(qubits):
    """Each state has three near copies of other phases, on either side of the threshold."""
    rng = np.random.default_rng(qubits)
    states = haar_states(500, qubits, rng)
    copied = np.repeat(states[:400], 3, axis=0)
    moved = copied + haar_states(1200, qubits, rng) * rng.uniform(7e-4, 2e-3, (1200, 1))
    candidates = normalised(moved) * np.exp(2j * np.pi * rng.random((1200, 1)))
    expected = (abs(states.conj() @ candidates.T) ** 2).max(axis=1) > SAME_STATE
    assert 100 < expected.sum() < 400
    np.testing.assert_array_equal(are_among(states, candidates), expected)
    assert are_among(states, -states).all()


@pytest.mark.parametrize("family", [thesis_family(2, 3), FURRUTTER])
def test_leaving_out_the_reserve_keeps_the_rows_that_trying_every_pair_does(tmp_path, family):
    write_table(
        pool := tmp_path / "pool", interleave(draw_pool(family, GOAL, 600, 0, False), seed=0)
    )
    drawn, kept = [tmp_path / "a", tmp_path / "b"], [tmp_path / "c", tmp_path / "d"]
    dataset.run("all", pool, *drawn)
    own_dataset.run(without_prompts_of, GOAL, named_states, *drawn, pool, *kept)
    records, reserve = read_table(drawn[0]), reserved_targets(pool, GOAL, named_states)
    states, taken = states_of(records), set(map(pauli_text, reserve))
    other = nearest(states, reserve)[1] < SAME_STATE
    np.testing.assert_array_equal(~are_among(states, reserve), other)
    assert not other.all()
    assert read_table(kept[0]) == records.filter(
        other & [pauli_text(s) not in taken for s in states]
    )


def test_gates_are_drawn_uniformly_whatever_their_number_of_placements():
    circuits, _ = thesis_family(3).draw(2000, 10, np.random.default_rng(0))
    counts = Counter(gate.name for circuit in circuits for gate in circuit[3:])
    assert stats.chisquare([counts[name] for name in GATES]).pvalue > 0.001


def test_the_kept_pass_manager_does_what_transpile_does():
    family = thesis_family(3)
    fast = Transpiler(family)
    for circuit, gates in zip(*family.draw(30, 24, np.random.default_rng(0)), strict=True):
        plain = transpile(
            qiskit_circuit(render(circuit, 3, "qasm")), basis_gates=GATES, optimization_level=1
        )
        ours = qiskit_circuit(render(fast(circuit, gates), 3, "qasm"))
        assert [(s.name, s.qubits) for s in ours.data] == [(s.name, s.qubits) for s in plain.data]
        for one, other in zip(ours.data, plain.data, strict=True):
            assert one.params == pytest.approx(other.params, rel=0.5, abs=1e-9)


def test_gate_subsets_are_obeyed_named_in_the_prompt_and_keep_their_swaps():
    rows = draw_pool(FURRUTTER, GOAL, 330, seed=0).to_pylist()
    assert any("swap" in row["qasm"] for row in rows)
    for row in rows:
        circuit = qiskit_circuit(row["qasm"])
        assert set(circuit.count_ops()) <= set(row["allowed_gates"])
        assert Operator(circuit).equiv(qiskit_circuit(row["drawn_qasm"]))
    assert question(np.array([1, 0j]), "qasm", "full", ["h", "x"]).endswith("gates: h, x.")
