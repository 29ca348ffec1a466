"""The report's sentences and tables, from results whose answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector, random_statevector
from support.made_up import LLAMA, OURS, SMALL, by_target, gate_set

from ketsmith.data.expressibility import overlaps_with_repeats
from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import write_targets
from ketsmith.evaluation import summary
from ketsmith.quantum.overlaps import entanglement
from ketsmith.report.comparing import flag_notes
from ketsmith.report.comparison import (
    entangled_targets,
    forest_plot,
    oracle_controls,
    paired_differences,
)
from ketsmith.report.method_styles import looks_of
from ketsmith.report.page.notes import provenance
from ketsmith.report.thesis import dataset_size, fidelity_tables, gate_sets, training_time
from ketsmith.tasks.state import GOAL


def paired(*pairs, chosen=False, beside=()):
    results = list(dict.fromkeys([*(side for pair in pairs for side in pair), *beside]))
    return paired_differences.tabulate(results, [[a.key, b.key] for a, b in pairs], chosen)


def test_an_interval_that_holds_zero_is_no_claim_of_equality(made):
    pair = made(by_target(0.7, 0.9), "stepwise", cx=2), made(0.8, "beam", cx=2)
    (finding,) = paired(pair).findings
    assert "is not clearly different from beam search. " in finding
    assert "(100 validation targets)" in finding


def test_the_opening_tells_of_the_most_qubits_even_if_they_are_a_loss(made):
    table = paired(
        *(
            (made(own, "stepwise", cx=cx, qubits=n), made(0.8, "beam", cx=2, qubits=n))
            for n, own, cx in [(2, 0.9, 1), (3, by_target(0.7, 0.9), 5), (4, 0.7, 5)]
        )
    )
    assert table.findings == [
        "On 4 qubits, the stepwise network is behind beam search. Its mean fidelity is 0.700 with "
        "5.0 CNOTs (100 validation targets). For beam search, which is untrained, it is 0.800 with "
        "2.0 CNOTs."
    ]
    rows = pd.DataFrame(table.data)
    assert rows["verdict"].tolist() == ["better", "undecided", "worse"]
    assert rows["best_cx_difference"].tolist() == [-1, 3, 3]


def test_a_price_meets_beam_search_at_the_same_price(made):
    plain = made(0.99, "stepwise", cx=5, cnot_price=0, tries=1)
    priced = made(0.98, "stepwise", cx=1, cnot_price=0.01, tries=50, samples=1)
    beams = [made(0.97, "beam", cx=3, cnot_price=0.02), made(0.96, "beam", cx=2, cnot_price=0.01)]
    (finding,) = paired(*((one, other) for one in (plain, priced) for other in beams)).findings
    assert finding.startswith(
        "On 2 qubits, the stepwise network (CNOT price 0.01, 50 tries) is ahead of beam search "
        "(CNOT price 0.01)."
    )


def test_the_opening_tells_of_the_recipe_that_ran_most_and_not_of_the_best(made):
    products = {n: made(0.8, "product", qubits=n) for n in (2, 3)}
    pairs = [(made(0.99, OURS | {"recipe": "oracle"}), products[2])]
    pairs += [(made(0.7, OURS, qubits=n), products[n]) for n in (2, 3)]
    pairs += [(made(0.25, SMALL), made(0.3, "constant"))]
    ours, thesis = paired(*pairs).findings
    assert thesis.startswith("On 2 qubits, the language model small (thesis recipe) is behind")
    assert thesis.endswith("which ignores its target, it is 0.300. Chance is 0.25.")
    assert ours.startswith("Not clearly better than a circuit with no CNOT. On 3 qubits, our lang")


def test_the_opening_meets_the_rival_that_works_hardest_on_the_targets_that_they_share(made):
    model = made(np.where(np.arange(100) < 10, 0.5, 1)[:, None], OURS)
    rivals = [
        made(fidelity, "fitted", cnots=n, targets=10, scores={"simulator_calls": n})
        for n, fidelity in [(1, 0.4), (3, 0.9), (2, 0.45)]
    ]
    (finding,) = paired(*((model, rival) for rival in [*rivals, made(0.3, "product")])).findings
    assert finding.startswith("Yes, but a search does better. ")
    assert "behind the fitted circuit (cnots 3). Its mean fidelity is 0.950" in finding
    assert finding.endswith("it is 0.900 on the 10 shared targets, against 0.500.")


def test_a_side_keeps_its_own_cnots_where_its_rival_has_no_valid_circuit(made):
    valid = by_target(True, False, False, False)
    rival = made(0.5 * valid, SMALL, cx=np.where(valid, 1, np.nan), scores={"valid": valid})
    (finding,) = paired((made(0.9, OURS, cx=np.where(valid, 6, 2)), rival), chosen=True).findings
    assert "0.900 with 3.0 CNOTs" in finding


def test_the_forest_plot_reaches_its_furthest_point(made):
    pair = made(0.9, "stepwise", cx=3), made(1.0, "qiskit", cx=57)
    figure, *_ = forest_plot.draw(list(pair), [[side.key for side in pair]])
    assert figure.axes[1].get_xlim()[0] < -54


def test_the_forest_plot_has_each_difference_and_fills_only_the_clear_ones(made):
    one = made(by_target(0.7, 0.9), "stepwise", cx=3)
    rivals = [made(0.8, "beam", cx=3), made(0.5, "product")]
    figure, *_ = forest_plot.draw([one, *rivals], [[one.key, rival.key] for rival in rivals])
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert names == ["stepwise network", "beam search", "best product state ‡"]
    for axes, clear in zip(figure.axes, (0.3, 3), strict=True):
        points = [line for line in axes.lines if len(line.get_xdata()) == 1]
        assert [point.get_xydata()[0].round(9).tolist() for point in points] == [[0, 1], [clear, 2]]
        assert [point.get_markerfacecolor() == "white" for point in points] == [True, False]


def test_the_product_state_meets_one_sample_and_only_on_unseen_targets(made):
    seen = by_target(True, False, False, False)
    one_lucky = np.where(seen | (np.arange(50) == 7), 1.0, 0.5)
    cnots = np.where(np.arange(50) == 7, 3, 1)
    table = paired((made(one_lucky, OURS, cx=cnots, seen=seen), made(0.8, "product")))
    assert table.findings == [
        "Not clearly better than a circuit with no CNOT. On 2 qubits, our language model small "
        "(fidelity recipe) is behind the best product state. Its mean fidelity is 0.510 with 1.0 "
        "CNOTs (some/small, 25,000 records, 2 epochs, 75 validation targets). For the best product "
        "state, which does not entangle, it is 0.800 on those targets, and 0.800 on all 100."
    ]
    (row,) = table.data
    assert (row["verdict"], row["avg_verdict"]) == ("better", "worse")
    assert (row["best_cx"], row["avg_cx"]) == pytest.approx((3, 1.04))


def test_rounding_is_no_win_and_a_model_without_a_valid_circuit_has_no_cnots(made):
    (row,) = paired((made(1.0, "prepare"), made(1 - 1e-12, "qiskit")), chosen=True).data
    assert row["verdict"] == "undecided"
    invalid = made(0.0, SMALL, cx=np.nan, scores={"valid": False, "within_rules": np.nan})
    table = paired((invalid, made(0.9, "beam", cx=1)), chosen=True)
    assert (table.data[0]["verdict"], table.data[0]["avg_cx_verdict"]) == ("worse", "undecided")
    assert "Its mean fidelity is 0, with no valid circuit (some/small, " in table.findings[0]


def test_a_contrast_of_recipes_names_all_that_differs(made):
    notes = " ".join(paired((made(0.9, OURS), made(0.25, SMALL))).notes)
    assert "Other angles than the dataset's few are open to small (fidelity recipe)." in notes
    assert (
        "differ in data (lean-2q-25k against random-2q-25k), epochs (2 against 10), prompt (pauli "
        "against full), tokens (angles against base) and loss, so their pair does not show which"
    ) in notes


def test_a_note_names_just_what_is_shown(made):
    model, learnt = made(0.9, OURS, seen=by_target(True, False)), made(1.0, "nearest", seen=True)
    table = paired((model, made(0.8, "product")), beside=[made(0.3, "random"), learnt])
    assert provenance({}, table.drawn) == [
        "From small (fidelity recipe) we took 50 samples a target, for 50 validation targets of 2 "
        "qubits. From the best product state we took 1 sample a target, for 100 validation targets "
        "of 2 qubits. For small (fidelity recipe), some/small was fine-tuned on lean-2q-25k, with "
        "1 seed."
    ]


def test_prices_and_broken_rules_show_in_a_legend(made):
    cheap, dear = (made(0.9, "stepwise", cnot_price=price) for price in (0, 0.02))
    alone = made(0.9, "stepwise", cnot_price=0, qubits=3)
    broken = {"within_rules": by_target(True, False), "broken_rules": by_target("", "length")}
    results = [cheap, dear, alone, made(1.0, "mottonen", scores=broken)]
    assert [look["label"] for look in map(looks_of(results).get, (r.key for r in results))] == [
        *(f"stepwise network, CNOT price {price}" for price in (0, 0.02, 0)),
        "the oracle's circuits †‡",
    ]
    assert "50.0% of the valid samples from the oracle's circuits" in flag_notes(results)[0]


def test_entangled_targets_stand_apart_in_the_table_and_the_summary(made, tmp_path):
    product, entangled = QuantumCircuit(2), QuantumCircuit(2)
    product.ry(0.7, 0), product.rx(1.1, 1)
    entangled.ry(0.01, 0), entangled.cx(0, 1)
    circuits = [product, entangled, entangled, entangled]
    write_targets(
        tmp_path / "targets", GOAL, {str(n): Statevector(c).data for n, c in enumerate(circuits)}
    )
    model = made(
        by_target(1, 0.7, 0.7, 0.1, targets=4),
        OURS,
        by_target(0, 1, 1, 4, targets=4),
        by_target(False, False, False, True, targets=4),
        targets=4,
    )
    baseline = made(by_target(1, 0.6, 0.6, 0.6, targets=4), "product", targets=4)
    table = entangled_targets.tabulate([model, baseline])
    rows = pd.DataFrame(table.data).query("generator == 'llm'").set_index("kind")
    columns = ["targets", "avg_fidelity", "avg_over_product", "avg_cx"]
    assert rows.loc["entangled", columns].tolist() == pytest.approx([2, 0.7, 0.1, 1])
    assert rows.loc["product", columns].tolist() == pytest.approx([1, 1, 0, 0])
    assert "25% are product states" in table.remarks[0]

    summary.run([model], [model.scores_file], [model.targets_file], path := tmp_path / "summary")
    (row,) = pd.read_csv(path).itertuples()
    assert (row.entangled, row.avg_fidelity_entangled, row.cx_entangled) == (0.75, 0.5, 2)
    assert (row.max_fidelity_product, row.avg_fidelity_unseen, row.avg_fidelity) == (1, 0.8, 0.625)


def test_a_control_is_paired_with_its_own_recipe_and_seed(made):
    oracle = OURS | {"recipe": "oracle"}
    runs = [made(0.5, oracle), made(0.9, OURS), made(0.8, OURS, seed=1)]
    runs += [made(0.6, OURS, control="no-pretraining", seed=1)]
    runs += [made(0.55, oracle, control="real-imaginary", epochs=4)]
    table = oracle_controls.tabulate(runs)
    controls = pd.DataFrame(table.data).dropna(subset="avg_difference").set_index("control")
    assert controls["avg_difference"].to_dict() == pytest.approx(
        {"real-imaginary": 0.05, "no-pretraining": -0.2}
    )
    also = [row["Also differs in"] for row in table.shown if "Also differs in" in row]
    assert also == ["epochs (4 against 2)"]


def test_our_recipe_never_shares_a_row_with_a_published_number(made):
    runs = [made(0.99, LLAMA | {"recipe": "fidelity"}), made(0.9, LLAMA)]
    table = fidelity_tables.tabulate_against_random(runs)
    rows = pd.DataFrame(table.data).query("status == 'measured'").set_index("recipe")
    assert rows["published_max_fidelity"].fillna(0).to_dict() == {"thesis": 0.901, "fidelity": 0}
    assert table.shown[-1]["Measured with"] == "ours: llama, fidelity recipe"

    training = {"train_loss": [1], "seconds": 1, "records": 9, "device": "CPU"}
    times = training_time.tabulate(
        [(runs[0], {"training": training | {"processes": 1, "resumes": 0}})]
    )
    rows = pd.DataFrame(times.data).query("qubits == 2").set_index("status")
    assert rows["published_training_days"].fillna(0).to_dict() == {"not run": 0.75, "measured": 0}


@pytest.mark.parametrize(
    ("late_gain", "words"),
    [
        (0.001, "has levelled off by 400 samples, as the thesis guessed"),
        (0.02, "is still rising at 400 samples"),
        (by_target(0, 0.01), "may or may not have levelled off"),
    ],
)
def test_whether_more_samples_level_off_is_told_by_the_last_doubling(made, late_gain, words):
    fidelity = 0.5 + 0.3 * (np.arange(400) == 199) + (0.3 + late_gain) * (np.arange(400) == 200)
    run = made(fidelity, OURS, samples=400)
    (finding,) = fidelity_tables.tabulate_number_of_samples([run.first(50), run]).remarks
    assert words in finding
    assert f"from 200 to 400 samples adds {np.mean(late_gain):.3f}" in finding


def test_sizes_at_equal_steps_make_one_curve(made):
    small = made(0.7, OURS, size=5000, epochs=10, dataset="lean-2q-5k")
    for epochs, words in (2, "the same number of training steps"), (10, "also gets more"):
        runs = [small, made(0.8, OURS, epochs=epochs), replace(small, size="all")]
        _, notes, drawn = dataset_size.draw(runs)
        assert words in " ".join(notes)
        assert drawn == runs[:2]


def test_the_bins_at_which_published_values_are_met():
    measured = [gate_set("furrutter", 3, lambda bins: 1, lambda bins: 5.235 * bins / 25)]
    measured += [
        gate_set("selig", n, lambda bins: 1.319 * bins / 75, lambda _: 9) for n in (2, 3, 4, 5)
    ]
    table = gate_sets.tabulate(measured)
    (finding,) = table.remarks
    assert finding.startswith("No setting meets all 2 published values")
    assert (
        "Fürrutter's gate set is met with repeats at 23 to 27 bins, and never with unique"
        in finding
    )
    assert finding.endswith("such as ours for Selig's gate set at 75 bins, may be chance.")
    assert table.data[0]["met_at_bins_with_repeats"] == "23 24 25 26 27"


def test_a_family_without_entanglement_is_set_against_those_that_it_beats():
    def family(like, value, entanglement):
        return gate_set(like, 3, lambda _: value, lambda _: value, entanglement=entanglement)

    families = [family("thesis", 0.1, 0.4), family("furrutter", 2, 0.6), family("flat", 0.2, 0)]
    remark = gate_sets.tabulate(families).remarks[0]
    assert (
        "flat entangle nothing, yet their 0.200 is more expressive than furrutter (2.000)."
        in remark
    )
    assert "entangle" not in " ".join(gate_sets.tabulate(families[:2]).remarks)


@pytest.mark.parametrize("qubits", [2, 3, 4])
def test_the_entanglement_of_haar_random_states_is_that_of_qiskits(qubits):
    states = [random_statevector(2**qubits, seed=seed).data for seed in range(1500)]
    measured = entanglement(np.array(states)).mean()
    assert gate_sets.haar_entanglement(qubits) == pytest.approx(measured, abs=0.02)


def test_with_repeats_a_state_counts_as_often_as_it_is_drawn():
    # Of the three gates, only a second H returns to |0>.
    family = Family(1, ["h", "x", "z"], [], [1], hadamard_layer=True, gate_subsets=False)
    overlaps = overlaps_with_repeats(family, np.random.default_rng(0))
    assert set(overlaps.round(9)) == {0.5, 1}
    assert np.mean(overlaps > 0.9) == pytest.approx(1 / 3, abs=0.01)
